import { download } from "./dom.js";

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = value.replace(/\s/g, " ").replace(/^(?= *[=+\-@])/, "'");
  return text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
}

const save = (name, rows) =>
  download(name, rows.map((row) => `${row.map(cell).join("\t")}\n`).join(""), "text/tab-separated-values");

/** One row for each file and kind of label; a file that was refused has one row, with its `error`. */
export function downloadPredictions(results) {
  const columns = ["label", "probability", "confident", "reason"];
  const rows = results.flatMap(({ file, error, bundle, input, predictions }) => {
    if (error) return [[file, ...Array(4 + columns.length), error.message]];
    return Object.entries(predictions).map(([kind, prediction]) => {
      return [file, bundle, input.genome, input.regions, kind, ...columns.map((name) => prediction[name]), ""];
    });
  });
  save("predictions.tsv", [["file", "bundle", "genome", "peaks", "prediction", ...columns, "error"], ...rows]);
}

export function downloadNeighbors({ file, bundle, model, neighbors }) {
  const columns = ["id", "name", "collection", "score", "jaccard", "accession"];
  const keys = [...new Set(neighbors.flatMap(({ labels }) => Object.keys(labels)))];
  const rows = neighbors.map((one, at) => {
    const labels = new Map(Object.entries(one.labels));
    return [file, bundle, model, at + 1, ...columns.map((name) => one[name]), ...keys.map((key) => labels.get(key))];
  });
  const heading = ["file", "bundle", "model", "rank", ...columns, ...keys.map((key) => `label:${key}`)];
  save("neighbors.tsv", [heading, ...rows]);
}
