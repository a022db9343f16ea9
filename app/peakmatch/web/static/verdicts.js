// The answer of a check or an audit.

import { action, capitalized, card, counted, download, h, muted, notices, row, table } from "../plugins/dom.js";
import { withControls } from "../plugins/messages.js";
import { percent, termText } from "../plugins/predictions.js";
import { tsvButton } from "../plugins/tsv.js";
import { heatMap } from "./heat-map.js";

const TONES = { agrees: "sure", conflicts: "bad", unsure: "unsure", refused: "bad", sound: "sure", poor: "bad" };

const tag = (word, text = word) => h("span", { class: `tag ${TONES[word]}` }, text);
const verdictOf = ({ error, verdict }) => (error ? "refused" : verdict);

export function verdicts(client, result, options) {
  const { files, findings, correlations, notes = [] } = result;
  const names = shortNames(files);
  const status = h("div");
  const save = (name, format) => async () => download(name, await client.blob("check/report", { format }, new Blob([JSON.stringify(result)])));
  const downloads = [action("Full report", save("check.html", "html"), status), action("For MultiQC", save("peakmatch_mqc.json", "multiqc"), status)];
  const tally = [...Map.groupBy(files, verdictOf)].sort().map(([verdict, some]) => tag(verdict, `${verdict}: ${some.length}`));
  const poor = files.filter(({ quality }) => quality?.verdict === "poor").length;
  return [
    h("header", {}, h("h2", {}, counted(files.length, "file"), " ", tally, poor > 0 && tag("poor", `poor quality: ${poor}`)), row(downloads)),
    status,
    notices(notes),
    findings.length > 0 && findingCard(findings, options),
    fileCard(result, names, options),
    correlations && heatMap(names, correlations, files, options),
  ];
}

/** A sample's name, or else the end of the file's path that tells it from the others. */
function shortNames(files) {
  const tail = (path, steps) => path.split("/").slice(-steps).join("/");
  const names = files.map(({ sample, file }) => {
    const isTaken = (steps) => files.some((other) => other.file !== file && tail(other.file, steps) === tail(file, steps));
    let steps = 1;
    while (isTaken(steps)) steps += 1;
    return sample ?? tail(file, steps);
  });
  return names.map((name, at) => (names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (row ${at + 1})`));
}

function findingCard(findings, options) {
  const rows = findings.map(({ kind, verdict, message }) => h("tr", {}, h("td", {}, tag(verdict, kind)), h("td", {}, message)));
  const download = tsvButton("Pairs", findings.map(({ rows, suspects, ...finding }) => finding), options);
  return card("findings", "Between files", download, table("Between files", ["Finding", "Evidence"], rows));
}

function fileCard({ files, bundle }, names, options) {
  const keys = [...new Set(files.flatMap(({ checks, looks_like }) => [...Object.keys(looks_like), ...checks.map(({ key }) => key)]))];
  const rows = files.map((file, at) => {
    const { quality, input, mixture, error } = file;
    const reason = error?.message ?? (file.verdict !== "agrees" && file.reason);
    const remarks = [reason, mixture?.message, quality?.reason, ...(input?.warnings ?? [])].filter(Boolean);
    const fresh = remarks.filter((text, index) => !remarks.slice(0, index).some((earlier) => earlier.includes(text)));
    return h(
      "tr",
      {},
      h("th", { scope: "row", title: file.file }, names[at], input && h("small", {}, `${input.genome}, ${counted(input.regions, "peak")}`)),
      h("td", {}, tag(verdictOf(file))),
      keys.map((key) => h("td", { class: "headed" }, labelCell(file, key))),
      h("td", { class: "headed" }, quality && tag(quality.verdict)),
      h("td", { class: "evidence labels" }, withControls(fresh.join(" "))),
    );
  });
  const download = tsvButton("Verdicts", files.map((file) => downloadRow(file, bundle)), options);
  const headings = ["Sample", "Verdict", ...keys.map(capitalized), "Quality", "Evidence"];
  return card("verdicts", "Each file", download, muted("What the sheet states, above what the file looks like."), table("Verdicts", headings, rows));
}

function labelCell({ checks, unchecked, looks_like: looksLike }, key) {
  const stated = checks.filter((check) => check.key === key);
  if (!stated.length) return [unchecked.includes(key) && h("em", {}, "not checked"), looksLike[key] && h("small", {}, `looks like ${looksLike[key]}`)];
  return stated.map(({ verdict, stated, source, probability, best, confident, reason, collection }) => {
    const seen = (!collection && looksLike[key]) || termText({ label: best, confident });
    const note = verdict === "agrees" ? percent(probability) : `looks like ${seen}`;
    const origin = source && !source.startsWith("column ") && h("small", {}, `from ${source}`);
    return [tag(verdict, stated), origin, h("small", { title: reason }, note, collection && `, by ${collection}`)];
  });
}

function downloadRow({ sample, file, verdict, reason, checks, unchecked, looks_like, quality, findings, mixture, input, error }, bundle) {
  const stated = checks.flatMap((check) => ["stated", "source", "probability", "verdict"].map((name) => [`${check.key}.${name}`, check[name]]));
  const seen = Object.entries(looks_like).map(([key, text]) => [`${key}.looks_like`, text]);
  const figures = (quality?.figures ?? []).map(({ name, value }) => [name, value]);
  return {
    ...{ sample, file, bundle, genome: input?.genome, verdict, reason, unchecked, error: error?.code, mixture: mixture?.message },
    ...{ quality: quality?.verdict, quality_reason: quality?.reason, findings: findings.map(({ message }) => message) },
    ...Object.fromEntries([...stated, ...seen, ...figures]),
  };
}
