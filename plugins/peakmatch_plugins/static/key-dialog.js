import { button, field, h, show, styledRoot } from "./dom.js";

/** Resolves to the key that was typed, or to null if the dialog is dismissed. */
export function askForKey(server, reason) {
  const host = document.body.appendChild(h("div"));
  const input = h("input", { type: "password", autocomplete: "off", pattern: "\\s*[!-~]*\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("use");
  };
  const form = h(
    "form",
    { onsubmit },
    h("h2", {}, reason),
    h("p", { class: "muted" }, `It is sent only to ${server}, and forgotten when this tab closes.`),
    field("API key", input),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Use this key"), button("Cancel", () => dialog.close())),
  );
  const dialog = h("dialog", { "aria-label": reason }, form);
  show(styledRoot(host), dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      host.remove();
      resolve(dialog.returnValue === "use" ? input.value.trim() : null);
    };
  });
}
