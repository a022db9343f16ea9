// The table of the files that this tab has identified.

import { button, card, counted, h, table, unseen } from "../plugins/dom.js";
import { answerOf, percent, termText } from "../plugins/predictions.js";
import { state } from "../plugins/saving.js";
import { predictionRows, tsvButton } from "../plugins/tsv.js";
import { href } from "./route.js";

/** `remove(items)` clears rows. */
export function batchCard(files, openKey, remove) {
  const { items } = files;
  const left = items.filter(({ result, error }) => !result && !error).length;
  const rows = items.map((item) => {
    const { key, result, error } = item;
    const title = files.title(item);
    const outcome = result ? summary(result) : [h("td"), h("td", {}, state(error ? "failed" : "pending", error?.message ?? "waiting…"))];
    const clear = button("×", () => remove([item]), { class: "small", "aria-label": `Clear ${title}` });
    const name = h("th", { scope: "row" }, h("a", { href: href("identify", { file: key }) }, title));
    return h("tr", { "aria-current": key === openKey && "true" }, name, outcome, h("td", { class: "actions" }, clear));
  });
  const unanswered = items.filter(({ error }) => error?.transient);
  const retry = () => unanswered.forEach((item) => files.update(item, { error: null }));
  const actions = [
    unanswered.length > 0 && button(`Try ${unanswered.length} again`, retry, { class: "small" }),
    tsvButton("All predictions", items.flatMap((item) => downloadRows(files.title(item), item))),
    button("Clear all", () => remove(items), { class: "small" }),
  ];
  const title = `${counted(items.length, "file")}${left ? `, ${left} waiting` : ""}`;
  return card("batch", title, actions, table("Files", ["File", "Read", "Predictions", unseen("Clear")], rows));
}

function downloadRows(file, { result, error, genome }) {
  const about = { file, status: result ? "done" : error ? "refused" : "pending", error: error?.message, "option:genome": genome };
  return result ? predictionRows({ ...result, file }).map((row) => ({ ...about, ...row })) : [about];
}

function summary({ input, predictions, mixture }) {
  const tags = Object.values(predictions).map((prediction) => {
    const answer = answerOf(prediction);
    const text = answer ? `${answer.label} ${percent(answer.probability)}` : termText(prediction);
    return h("span", { class: `tag ${answer ? "sure" : "unsure"}` }, text);
  });
  const warnings = input.warnings.length ? `, ${counted(input.warnings.length, "warning")}` : "";
  const read = `${input.genome}, ${counted(input.regions, "peak")}${warnings}`;
  return [h("td", {}, read), h("td", { class: "labels" }, tags, mixture && h("span", { class: "tag bad" }, "mixture"))];
}
