// The queue of files and label sheets on their way into collections. It runs in every view, and after a reload.

import { button, counted, h, notices, row } from "../plugins/dom.js";
import { saved, state } from "../plugins/saving.js";
import { collectionPath } from "./editing.js";
import { assemblyButtons } from "./files.js";

export function startUploads(client, uploads) {
  uploads.process(async (item) => {
    const result = item.isSheet
      ? await client.json(`${collectionPath(item.collection)}/labels`, {}, item.file)
      : await client.save(item, item.collection, (progress) => uploads.update(item, { progress }));
    return { result, file: null };
  });
}

const isOver = ({ result, error }) => Boolean(result ?? error);

export function uploadList(uploads, genomes) {
  const { items } = uploads;
  if (!items.length) return null;
  const again = (item, changes) => uploads.update(item, { ...changes, error: null, progress: null });
  const outcome = (item) => {
    const { result, error, progress, isSheet, genome } = item;
    if (result) return isSheet ? relabelled(result) : saved(result);
    if (!error) return state("pending", `${progress ?? "waiting"}…`);
    const retry = button("Try again", () => again(item), { class: "small" });
    return [state("failed", error.message), row(assemblyButtons(error, genomes, genome, (genome) => again(item, { genome })), retry)];
  };
  const over = items.filter(isOver);
  const clear = button("Clear finished", () => uploads.remove(over), { class: "small", disabled: !over.length });
  const lines = items.map((item) => h("li", {}, h("span", {}, uploads.title(item)), outcome(item)));
  return [
    h("header", {}, h("span", { class: "muted", role: "status" }, `${over.length} of ${items.length} finished`), clear),
    h("ul", { class: "uploads scroller", "aria-label": "Uploads" }, lines),
  ];
}

function relabelled({ changed, unchanged, unmatched, ambiguous }) {
  const skipped = [
    unmatched.length > 0 && `No set is called ${unmatched.join(", ")}.`,
    ambiguous.length > 0 && `Several sets or rows are called ${ambiguous.join(", ")}.`,
  ].filter(Boolean);
  return [state(skipped.length ? "remarked" : "ready", `Labelled ${counted(changed.length, "set")}; ${unchanged.length} unchanged`), notices(skipped)];
}
