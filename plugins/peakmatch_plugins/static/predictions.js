// What was read, and what peakmatch takes it for.

import { capitalized, counted, h } from "./dom.js";

const BARS = 4;
const IN_TRAINING = "The models were trained on this reference, so its predictions are no test of them.";

/** Rounding must not claim certainty. */
export function percent(share) {
  if (share > 0.995) return ">99%";
  return share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

const FIGURES = {
  median_width: ["Median width (bp)", (value) => Math.round(value).toLocaleString("en")],
  promoter_share: ["In promoters", percent],
  exclusion_share: ["In exclusion regions", percent],
  peaks: ["Peaks", (value) => value.toLocaleString("en")],
};

const fact = (name, value, note) => h("div", {}, h("dt", {}, name), h("dd", {}, value, h("small", {}, note)));

export function inputReport({ input, quality, predictions }) {
  const peers = predictions.target?.label ?? "Atlas";
  const figures = quality.filter(({ name }) => name in FIGURES).map(({ name, value, atlas_low, atlas_high }) => {
    const [title, format] = FIGURES[name];
    const range = [...new Set([atlas_low ?? 0, atlas_high ?? 0].map(format))].join(" to ");
    return fact(title, format(value), atlas_low !== null && `${peers} files: ${range}`);
  });
  const repaired = Object.keys(input.repairs).length > 0;
  const warnings = input.layout === "reference" ? [IN_TRAINING] : input.warnings;
  return [
    h(
      "dl",
      { class: "facts" },
      fact("Assembly", input.genome, input.genome_inferred ? "inferred from the peaks" : "as declared"),
      fact("Read as", input.layout, `${input.has_signal ? "with" : "no"} signal, ${repaired ? "repaired" : "no repairs"}`),
      figures,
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
