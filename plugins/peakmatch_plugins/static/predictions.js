// What was read, and what peakmatch takes it for.

import { button, capitalized, counted, h, muted, notices } from "./dom.js";
import { withControls } from "./messages.js";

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
  const { label = "the atlas", references } = (predictions.target && answerOf(predictions.target)) ?? {};
  const peers = references === 1 ? `The ${label} reference` : `Usual for ${label}`;
  const repaired = Object.keys(input.repairs).length > 0;
  const warnings = [...input.warnings, ...result.warnings].map(withControls);
  return [
    h(
      "dl",
      { class: "facts" },
      fact("Assembly", [input.genome, input.species && `, ${input.species}`], input.genome_inferred ? "inferred from the peaks" : "as declared"),
      fact("Read as", input.layout, `${input.has_signal ? "with" : "no"} signal, ${repaired ? "repaired" : "no repairs"}`),
      quality.filter(({ name }) => name in FIGURES).map((figure) => qualityFact(figure, peers)),
    ),
    notices(warnings),
  ];
}

export const bar = (share) => h("span", { class: "bar", style: { "--share": Math.max(0, share) } });

/** From broad to narrow. The last is the best guess among the atlas's values. */
export const termsOf = (prediction) => [...prediction.broader.toReversed(), prediction];

/** The narrowest confident term, if there is one. */
export const answerOf = (prediction) => termsOf(prediction).findLast(({ confident }) => confident);

export const termText = ({ label, confident }) => (confident ? label : `${label}?`);

/** `onWhy(label)`, if given, explains a `KEY=VALUE`. */
export function predictionCards({ predictions, mixture }, onWhy) {
  const cards = Object.entries(predictions).map(([kind, prediction]) => predictionCard(kind, prediction, onWhy));
  return [mixture && mixtureCard(mixture), h("div", { class: "predictions" }, cards)];
}

function mixtureCard({ parts }) {
  const shares = parts.map(({ label, share }) => h("li", { style: { "flex-grow": share } }, `${label}, about ${percent(share)}`));
  return h("section", { class: "card mixture" }, h("h3", {}, "A mixture of two biosamples"), h("ol", {}, shares));
}

function predictionCard(kind, prediction, onWhy) {
  const answer = answerOf(prediction);
  const { label } = answer ?? prediction;
  const bars = prediction.ranking.slice(0, BARS).map(({ label, probability }) => {
    const value = h("data", { value: probability }, percent(probability));
    return h("li", {}, h("span", { title: label }, label), bar(probability), value);
  });
  const badge = h("span", { class: "badge" }, answer ? "Confident" : "Not sure");
  const why = onWhy && button("Why?", () => onWhy(`${kind}=${label}`), { class: "small", "aria-label": `Why ${kind} ${label}?` });
  const doubt = `${answer ? "No narrower: " : ""}${withControls(prediction.reason ?? "")}`;
  return h(
    "section",
    { class: `card prediction ${answer ? "confident" : "unsure"}`, "data-kind": kind },
    h("header", {}, h("h3", {}, capitalized(kind)), badge, why),
    h("p", { class: "verdict" }, !answer && h("small", {}, "Best guess "), h("strong", {}, label)),
    prediction.broader.length > 0 && h("ol", { class: "path", "aria-label": "From broad to narrow" }, termsOf(prediction).map(step)),
    h("ol", { class: `ranking ${prediction.confident ? "" : "open"}` }, bars),
    muted(prediction.confident ? `Learnt from ${counted(prediction.references, "reference file")}.` : doubt),
  );
}

function step(term) {
  const title = [term.id, term.members?.join(", ")].filter(Boolean).join(": ") || null;
  const look = { class: `tag ${term.confident ? "sure" : "unsure"}`, title };
  return h("li", {}, h("span", look, termText(term), " ", h("small", {}, percent(term.probability))));
}
