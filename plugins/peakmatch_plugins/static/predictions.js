// What was read, and what peakmatch takes it for.

import { capitalized, counted, h } from "./dom.js";

const BARS = 4;

/** Rounding must not claim certainty. */
export function percent(share) {
  if (share > 0.99) return ">99%";
  return share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

const FIGURES = {
  median_width: ["Median width (bp)", (value) => Math.round(value).toLocaleString("en")],
  promoter_share: ["In promoters", percent],
  exclusion_share: ["In artefact regions", percent],
  peaks: ["Peaks", (value) => value.toLocaleString("en")],
};

const fact = (name, value, note) => h("div", {}, h("dt", {}, name), h("dd", {}, value, h("small", {}, note)));

function qualityFact({ name, value, atlas_low: low, atlas_high: high }, peers) {
  const [title, format] = FIGURES[name];
  if (low === null) return fact(title, format(value));
  const ends = [...new Set([low, high].map(format))];
  // One reference makes no range, and a difference that rounding hides is not worth a word.
  const ordinary = low === high || ends.includes(format(value)) || (low <= value && value <= high);
  const remark = !ordinary && h("span", { class: "tag unsure" }, value < low ? "low" : "high");
  return fact(title, [format(value), remark], `${peers}: ${ends.join("\u00a0to\u00a0")}`);
}

export function inputReport(result) {
  const { input, quality, predictions } = result;
  const { label = "the atlas", references } = predictions.target ?? {};
  const peers = references === 1 ? `The ${label} reference` : `Usual for ${label}`;
  const repaired = Object.keys(input.repairs).length > 0;
  const warnings = [...input.warnings, ...result.warnings];
  return [
    h(
      "dl",
      { class: "facts" },
      fact("Assembly", input.genome, input.genome_inferred ? "inferred from the peaks" : "as declared"),
      fact("Read as", input.layout, `${input.has_signal ? "with" : "no"} signal, ${repaired ? "repaired" : "no repairs"}`),
      quality.filter(({ name }) => name in FIGURES).map((figure) => qualityFact(figure, peers)),
    ),
    warnings.length > 0 && h("ul", { class: "notice" }, warnings.map((text) => h("li", {}, text))),
  ];
}

export const bar = (share) => h("span", { class: "bar", style: { "--share": Math.max(0, share) } });

export function predictionCards({ predictions }) {
  return h("div", { class: "predictions" }, Object.entries(predictions).map(card));
}

function card([kind, { label, confident, reason, references, ranking }]) {
  const bars = ranking.slice(0, BARS).map((one) => {
    const value = h("data", { value: one.probability }, percent(one.probability));
    return h("li", {}, h("span", { title: one.label }, one.label), bar(one.probability), value);
  });
  const badge = h("span", { class: "badge" }, confident ? "Confident" : "Not sure");
  return h(
    "section",
    { class: `card prediction ${confident ? "confident" : "unsure"}`, "data-kind": kind },
    h("header", {}, h("h3", {}, capitalized(kind)), badge),
    h("p", { class: "verdict" }, !confident && h("small", {}, "Best guess "), h("strong", {}, label)),
    h("ol", { class: "ranking" }, bars),
    h("p", { class: "muted" }, confident ? `Learnt from ${counted(references, "reference file")}.` : reason),
  );
}
