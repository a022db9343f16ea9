// Files on their way in, as `{name, file}`. One from a folder has its path for a name.

import { button, field, h, row, select } from "../plugins/dom.js";

const TABLE = /\.(csv|tsv|txt|xlsx)$/i;
const PEAKS = /(\.((narrow|broad|gapped)peak|bed|bigbed|bb)|_peaks\.xls)(\.(gz|bgz|bz2|xz|zst))?$/i;
const SHEET_HEADING = /^(file|path|peaks?|bed|sample|group)[\w ]*$/i;
const PEAKS_HEADING = /^#?(chr|chrom|chromosome|seqnames|start|chromStart)$/i;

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

/** A button that opens the file chooser. */
export function fileButton(label, onFiles, { folder = false, multiple = true, ...attributes } = {}) {
  const input = h("input", { type: "file", multiple, webkitdirectory: folder, hidden: true });
  input.onchange = () => {
    const files = [...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
    input.value = ""; // or the same file could not be chosen again
    onFiles(files.filter(isWanted));
  };
  return [button(label, () => input.click(), attributes), input];
}

export const isTable = ({ name }) => TABLE.test(name);

/** A table may hold peaks just as well, so its headings decide; a workbook's name has to. */
export async function isSheet({ name, file }) {
  if (!TABLE.test(name)) return false;
  if (/xlsx$/i.test(name)) return /sheet|sample|design|label/i.test(name.split("/").at(-1));
  const [line] = (await file.slice(0, 4096).text().catch(() => "")).split(/[\r\n]/);
  const headings = line.split(/[\t,;]/).map((heading) => heading.replaceAll('"', "").trim());
  return headings.some((heading) => SHEET_HEADING.test(heading)) && !headings.some((heading) => PEAKS_HEADING.test(heading));
}

/** The sample sheets, and the files that may hold peaks. */
export async function sortOut(files) {
  const marks = await Promise.all(files.map(isSheet));
  const isStray = ({ name }) => name.includes("/") && TABLE.test(name);
  return { sheets: files.filter((_, at) => marks[at]), peaks: files.filter((file, at) => !marks[at] && !isStray(file)) };
}

export const assemblyField = (genomes, chosen, none = "Infer it") =>
  field("Assembly", select([["", none], ...genomes.map((name) => [name, name])], { name: "genome" }, chosen));

/** A button for each assembly that a refusal names as fitting the file. */
export function assemblyButtons({ code, message }, genomes, declared, readAs) {
  const named = /^genome_(undetermined|mismatch)$/.test(code) ? message.match(/\w+/g) : [];
  const fitting = genomes.filter((genome) => genome !== declared && named.includes(genome));
  return fitting.map((genome) => button(`Read as ${genome}`, () => readAs(genome), { class: "small" }));
}

/** A view's opening. Once there is work on show, it shrinks to its controls. */
export function intake({ title, pitch, prompt, hint, controls }) {
  const words = h("p", {}, h("strong", {}, prompt), h("span", { class: "muted" }, hint));
  const opening = h("div", { class: "pitch" }, h("h1", {}, title[0], " ", h("em", {}, title[1])), h("p", {}, pitch));
  return h("div", { class: "intake" }, opening, h("div", { class: "dropzone" }, words, row(controls)));
}
