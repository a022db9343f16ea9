import { button, download } from "./dom.js";
import { answerOf, termsOf, termText } from "./predictions.js";

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function cell(value) {
  if (Array.isArray(value)) return cell(value.filter(Boolean).join("; "));
  if (typeof value !== "string") return String(value ?? "");
  const text = value.replace(/\s/g, " ").replace(/^(?= *[=+\-@])/, "'");
  return text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
}

const prefixed = (prefix, object = {}) => Object.entries(object).map(([key, value]) => [`${prefix}:${key}`, value]);

/** `rows` are objects. Their `labels`, and the `options` that produced the table, get a column each. */
export function downloadTable(name, rows, options) {
  const flat = ({ labels, ...rest }) => new Map([...Object.entries(rest), ...prefixed("label", labels), ...prefixed("option", options)]);
  const maps = rows.map(flat);
  const isOption = (column) => column.startsWith("option:");
  const columns = [...new Set(maps.flatMap((map) => [...map.keys()]))].sort((a, b) => isOption(a) - isOption(b));
  const lines = [columns, ...maps.map((map) => columns.map((column) => map.get(column)))];
  download(`${name}.tsv`, lines.map((line) => `${line.map(cell).join("\t")}\n`).join(""), "text/tab-separated-values");
}

export const tsvButton = (title, rows, options) =>
  button(`${title} TSV`, () => downloadTable(title.toLowerCase().replaceAll(" ", "-"), rows, options), { class: "small" });

/** One row for each kind of label. */
export function predictionRows({ file, bundle, input, predictions, mixture }) {
  return Object.entries(predictions).map(([kind, prediction]) => {
    const { label, probability, confident, reason } = prediction;
    const answer = answerOf(prediction);
    return {
      ...{ file, bundle, species: input.species, genome: input.genome, peaks: input.regions, prediction: kind },
      ...{ answer: answer?.label, answer_probability: answer?.probability, label, probability, confident, reason },
      path: termsOf(prediction).map(termText).join(" > "),
      mixture: mixture?.parts.map(({ label, share }) => `${label} ${share}`),
      warnings: input.warnings,
    };
  });
}
