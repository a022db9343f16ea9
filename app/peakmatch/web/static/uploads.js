// The queue of files and label sheets on their way into collections. It runs in every view, and after a reload.

import { button, counted, h, notices, row } from "../plugins/dom.js";
import { saved, state } from "../plugins/saving.js";
import { collectionPath } from "./editing.js";
import { assemblyButtons, isAssemblyRefusal, plan } from "./files.js";

export function startUploads(client, uploads) {
  uploads.process(async (item) => {
    const result = item.isSheet
      ? await client.json(`${collectionPath(item.collection)}/labels`, {}, item.file)
      : await client.save(item, item.collection, (progress) => uploads.update(item, { progress }));
    return { result, file: null };
  });
}

/**
 * A sheet's assemblies go with its files, and with earlier ones that were refused for want of one.
 * The sheets themselves go last, so that their labels find the sets.
 */
export async function enqueue(client, uploads, collection, sheets, peaks) {
  const refused = uploads.items.filter((item) => item.collection === collection && isAssemblyRefusal(item.error));
  const genomes = new Map();
  for (const { file } of sheets) {
    // A sheet's fault is told when its own turn comes.
    const { files = [] } = await plan(client, file, [...peaks, ...refused]).catch((error) => (error.transient ? Promise.reject(error) : {}));
    for (const { path, genome } of files) if (genome) genomes.set(path, genome);
  }
  for (const item of refused.filter(({ name }) => genomes.has(name))) again(uploads, item, { genome: genomes.get(item.name) });
  const sets = peaks.map((item) => ({ ...item, name: setName(item, peaks, sheets[0]), genome: genomes.get(item.name) ?? item.genome }));
  uploads.add([...sets, ...sheets.map((sheet) => ({ ...sheet, isSheet: true }))].map((item) => ({ ...item, collection })));
}

/** The file's own name or, if another has it too, its path as the sheet would give it. */
function setName({ name, file }, peaks, sheet) {
  if (!peaks.some((other) => other.name !== name && other.file.name === file.name)) return file.name;
  const folder = sheet?.name.replace(/[^/]*$/, "") ?? "";
  return name.slice(name.startsWith(folder) ? folder.length : 0).slice(-255);
}

const again = (uploads, item, changes) => uploads.update(item, { ...changes, error: null, progress: null });

const isOver = ({ result, error }) => Boolean(result ?? error);

export function uploadList(uploads, genomes) {
  const { items } = uploads;
  if (!items.length) return null;
  const outcome = (item) => {
    const { result, error, progress, isSheet, genome } = item;
    if (result) return isSheet ? relabelled(result) : saved(result);
    if (!error) return state("pending", `${progress ?? "waiting"}…`);
    const retry = button("Try again", () => again(uploads, item), { class: "small" });
    return [state("failed", error.message), row(assemblyButtons(error, genomes, genome, (genome) => again(uploads, item, { genome })), retry)];
  };
  const over = items.filter(isOver);
  const failed = items.filter(({ error }) => error).length;
  const tally = `${over.length} of ${items.length} finished${failed ? `, ${failed} failed` : ""}`;
  const clear = button("Clear finished", () => uploads.remove(over), { class: "small", disabled: !over.length });
  const lines = items.map((item) => h("li", {}, h("span", {}, uploads.title(item)), outcome(item)));
  return [
    h("header", {}, h("span", { class: "muted", role: "status" }, tally), clear),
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
