// Files on their way in, as `{name, file}`. One from a folder has its path for a name.

import { button, field, h, row, select } from "../plugins/dom.js";

const TABLE = /\.(csv|tsv|txt|xlsx)$/i;
const PEAKS = /(\.((narrow|broad|gapped)peak|bed|bigbed|bb)|_peaks\.xls)(\.(gz|bgz|bz2|xz|zst))?$/i;
const SHEET_NAME = /(sheet|design)[^/]*$/i;
const TOP_BYTES = 2 ** 16;

/** Of a folder, whose reads and reports are of no use here, only tables and peak files are taken. */
const isWanted = ({ name }) => !name.includes("/") || (!/(^|\/)\./.test(name) && (TABLE.test(name) || PEAKS.test(name)));

export async function droppedFiles({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return [...files].map((file) => ({ name: file.name, file }));
  return (await Promise.all(entries.filter(Boolean).map(filesBelow))).flat();
}

async function filesBelow(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) return isWanted({ name }) ? [{ name, file: await new Promise((...settle) => entry.file(...settle)) }] : [];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) found.push(...some);
  return (await Promise.all(found.sort((a, b) => a.name.localeCompare(b.name)).map(filesBelow))).flat();
}

/** Sorting files out asks the server, which may be away. The shell shows such a `trouble`. */
export async function handOver(files, onFiles) {
  const announce = (detail) => dispatchEvent(new CustomEvent("trouble", { detail }));
  announce(null);
  try {
    await onFiles(files);
  } catch (error) {
    announce(new Error(`The files were not added. ${error.message}`));
  }
}

/** A button that opens the file chooser. */
export function fileButton(label, onFiles, { folder = false, multiple = true, ...attributes } = {}) {
  const input = h("input", { type: "file", multiple, webkitdirectory: folder, hidden: true });
  input.onchange = () => {
    const files = [...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
    input.value = ""; // or the same file could not be chosen again
    handOver(files.filter(isWanted), onFiles);
  };
  return [button(label, () => input.click(), attributes), input];
}

export const isTable = ({ name }) => TABLE.test(name);

/** What a table `lists`, as the server reads it. A workbook cannot be read in part. */
async function recognise(client, { name, file }) {
  const top = /xlsx$/i.test(name) ? file : file.slice(0, TOP_BYTES);
  const { lists } = await client.json("check/table", {}, top).catch((error) => (error.transient ? Promise.reject(error) : {}));
  return lists ?? "unknown";
}

/** Deep in a pipeline's results, many a report lists the samples too. */
const isSheet = ({ name, lists }) => lists === "files" || (lists === "samples" && (name.split("/").length <= 2 || SHEET_NAME.test(name)));

const isUnknown = ({ name, lists }) => lists === "unknown" && !/txt$/i.test(name);

/**
 * The sample sheets, the likeliest first, and the files that may hold peaks.
 * With `needsSheet`, a table of no known kind stands in for a missing sheet, so that its fault is told.
 */
export async function sortOut(client, files, { needsSheet } = {}) {
  for (const table of files.filter(isTable)) table.lists ??= await recognise(client, table);
  const taken = files.filter((file) => !isTable(file) || !file.name.includes("/"));
  const sheets = files.filter(isSheet).sort((a, b) => SHEET_NAME.test(b.name) - SHEET_NAME.test(a.name));
  if (needsSheet && !sheets.length && !files.every(isTable)) sheets.push(...taken.filter(isUnknown));
  return { sheets, peaks: taken.filter((file) => !sheets.includes(file)) };
}

/** Which of `files` each row of the sheet has. */
export function plan(client, sheet, files) {
  const form = new FormData();
  form.append("file", sheet);
  form.append("paths", new Blob(files.map(({ name }) => `${name}\n`)));
  return client.json("check/plan", {}, form);
}

export const assemblyField = (genomes, chosen, none = "Infer it") =>
  field("Assembly", select([["", none], ...genomes.map((name) => [name, name])], { name: "genome" }, chosen));

export const isAssemblyRefusal = (error) => ["genome_undetermined", "genome_mismatch"].includes(error?.code);

/** A button for each assembly that a refusal names as fitting the file. */
export function assemblyButtons(error, genomes, declared, readAs) {
  const named = isAssemblyRefusal(error) ? error.message.match(/\w+/g) : [];
  const fitting = genomes.filter((genome) => genome !== declared && named.includes(genome));
  return fitting.map((genome) => button(`Read as ${genome}`, () => readAs(genome), { class: "small" }));
}

/** A view's opening. Once there is work on show, it shrinks to its controls. */
export function intake({ title, pitch, prompt, hint, controls }) {
  const words = h("p", {}, h("strong", {}, prompt), h("span", { class: "muted" }, hint));
  const opening = h("div", { class: "pitch" }, h("h1", {}, title[0], " ", h("em", {}, title[1])), h("p", {}, pitch));
  return h("div", { class: "intake" }, opening, h("div", { class: "dropzone" }, words, row(controls)));
}
