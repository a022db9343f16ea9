import { h, options, show } from "../plugins/dom.js";

/** Make a button open the file chooser. */
export function pickFiles(button, onFiles) {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    onFiles([...input.files]);
    input.value = ""; // or the same file could not be chosen again
  };
  button.onclick = () => input.click();
  button.after(input);
}

export function offerGenomes(select, genomes) {
  const chosen = select.value;
  show(select, options([["", "Infer the assembly"], ...genomes.map((name) => [name, name])])).value = chosen;
}
