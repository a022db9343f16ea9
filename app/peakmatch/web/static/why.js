// The regions and genes behind a prediction or a neighbour.

import { action, button, card, counted, download, figureCell, h, muted, row, table } from "../plugins/dom.js";
import { bar, percent } from "../plugins/predictions.js";
import { tsvButton } from "../plugins/tsv.js";

const SHOWN = 50;

/** `open(place)` shows a region or a gene in the genome view. */
export function whyCard(client, subject, question, explanation, { open, close }) {
  const { file, bundle, input, explained, regions, genes } = explanation;
  const status = h("div");
  const save = (ending) => async () => download(`why${ending}`, await (await client.explanation(subject, question, ending)).blob());
  const actions = [action("Regions BED", save(".bed"), status), action("Full report", save(".html"), status), close];
  const title = `Why ${explained.value ?? `is it like ${explained.name}`}?`;
  if (!regions.length) return card("why", title, close, muted("No region of this file raises the score."));
  const link = (place) => button(place, () => open(place), { class: "link" });
  const part = (name, items, headings, cells) => {
    const rows = items.slice(0, SHOWN).map((item) => {
      const [first, second] = cells(item);
      const effect = h("td", { class: "number score" }, item.effect.toExponential(1), bar(item.effect / items[0].effect));
      return h("tr", {}, h("th", { scope: "row" }, first), second, effect);
    });
    const all = items.map((item) => ({ file, bundle, genome: input.genome, ...item }));
    const count = muted(`The strongest ${rows.length}${rows.length < items.length ? ` of ${items.length.toLocaleString("en")}` : ""}`);
    return h("div", {}, h("header", {}, count, row(tsvButton(name, all, question))), table(name, [...headings, "Effect"], rows));
  };
  const regionCells = ({ chrom, start, end, nearest_gene: gene, distance }) => {
    const away = distance > 0 && h("small", { class: "muted" }, ` ${Math.ceil(distance / 1000)} kb away`);
    return [link(`${chrom}:${start + 1}-${end}`), h("td", {}, gene && link(gene), away)];
  };
  const geneCells = ({ gene, regions }) => [link(gene), figureCell(regions)];
  const parts = [
    part("Driving regions", regions, ["Region", "Nearest gene"], regionCells),
    genes.length > 0 && part("Driving genes", genes, ["Gene", "Regions"], geneCells),
  ];
  return card("why", title, actions, status, muted(summary(explanation)), h("div", { class: "beside" }, parts));
}

function summary({ outcome, covered, regions, removals }) {
  const shown = ({ score, probability }) => `${score.toFixed(2)}${probability === null ? "" : ` (${percent(probability)})`}`;
  const removal = removals.find((tried) => tried.regions === regions.length) ?? removals[0];
  return (
    `A region's effect is what the score, ${shown(outcome)}, loses without it. Without the strongest ` +
    `${removal.regions.toLocaleString("en")} of the file's ${counted(covered, "region")} the score is ` +
    `${shown(removal.driving)}; without as many random ones, ${shown(removal.random)}.`
  );
}
