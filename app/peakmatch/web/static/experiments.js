// The tables and the plot that enrichment and a locus share.

import { source } from "../plugins/accessions.js";
import { capitalized, card, figureCell, h, muted, svg, table } from "../plugins/dom.js";
import { distinctNames, labelList } from "../plugins/neighbors.js";
import { tsvButton } from "../plugins/tsv.js";
import { figureButtons, standalone } from "./figures.js";
import { href } from "./route.js";

const SIGNIFICANT = 0.05;
const PLOTTED = 5;
const [WIDTH, LEFT, ROW] = [480, 210, 21];

export const whole = (number) => number.toLocaleString("en");

const ratio = (number) => number.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

export const TEST_HEADINGS = ["Overlap", "Odds ratio", "q"];

export function testCells({ overlap, odds_ratio, q }, size) {
  const shownQ = q < 1e-300 ? "<1e-300" : q < 0.001 ? q.toExponential(0) : q.toPrecision(2);
  return [figureCell(`${whole(overlap)} of ${whole(size)}`), figureCell(h(q <= SIGNIFICANT ? "strong" : "span", {}, ratio(odds_ratio))), figureCell(shownQ)];
}

/** `saved` has the columns (`about`) and the `options` that every downloaded row gets. */
const tsv = (title, rows, { about, options }) => tsvButton(title, rows.map((row) => ({ ...about, ...row })), options);

/** `cells(experiment)` gives those under `headings`. */
export function experimentCard(title, experiments, { kinds, note, headings, cells, saved }) {
  const names = distinctNames(experiments);
  const rows = experiments.map((found, at) => {
    const name = h("a", { href: href("identify", { set: found.id }) }, names[at]);
    const labels = h("td", { class: "labels" }, labelList(found, kinds));
    return h("tr", { "data-id": found.id }, h("th", { scope: "row" }, name, h("small", {}, source(found))), labels, cells(found));
  });
  const listing = rows.length > 0 && table(title, ["Experiment", "Labels", ...headings], rows);
  return card("experiments", title, listing && tsv(title, experiments, saved), muted(note), listing);
}

export function termCard(title, terms, size, saved) {
  const significant = terms.filter(({ q }) => q <= SIGNIFICANT);
  const all = terms.length > 0 && tsv(title, terms, saved);
  if (!significant.length) return card("terms", title, all, muted(`No term has q ≤ ${SIGNIFICANT}.`));
  const plot = termPlot(significant);
  const rows = significant.map((term) => h("tr", {}, h("th", { scope: "row" }, term.label, h("small", {}, term.key)), testCells(term, size)));
  const details = h("details", {}, h("summary", {}, `The ${rows.length} with q ≤ ${SIGNIFICANT} as a table`), table(title, ["Term", ...TEST_HEADINGS], rows));
  const caption = muted("Odds ratio, with a line down to the lower end of its 95% interval.");
  return card("terms", title, [all, figureButtons(title, () => standalone(plot))], caption, plot, details);
}

/** The first few terms of each label, on a logarithmic axis. */
function termPlot(terms) {
  const lines = [...Map.groupBy(terms, ({ key }) => key)].flatMap(([key, some]) => [{ heading: key }, ...some.slice(0, PLOTTED)]);
  const doublings = Math.max(2, Math.ceil(Math.log2(Math.max(...lines.map(({ odds_ratio = 1 }) => odds_ratio)))));
  const across = (odds) => LEFT + (Math.log2(Math.max(odds, 1)) / doublings) * (WIDTH - LEFT - 24);
  const bottom = ROW * lines.length + 4;
  const step = Math.ceil(doublings / 5);
  const ticks = Array.from({ length: Math.floor(doublings / step) + 1 }, (_, at) => 2 ** (at * step)).map((odds) => {
    const x = across(odds);
    return [svg("line", { x1: x, x2: x, y1: 8, y2: bottom, class: "grid" }), svg("text", { x, y: bottom + 15, class: "tick" }, whole(odds))];
  });
  const marks = lines.map(({ heading, label, odds_ratio, odds_ratio_low }, at) => {
    const y = ROW * (at + 0.7);
    if (heading) return svg("text", { x: 0, y: y + 5, class: "heading" }, capitalized(heading));
    return svg(
      "g",
      {},
      svg("title", {}, `${label}: ${ratio(odds_ratio)}`),
      svg("text", { x: 10, y: y + 4 }, label.length > 29 ? `${label.slice(0, 28)}…` : label),
      svg("line", { x1: across(odds_ratio_low), x2: across(odds_ratio), y1: y, y2: y, class: "interval" }),
      svg("circle", { cx: across(odds_ratio), cy: y, r: 4.5 }),
    );
  });
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${bottom + 22}`, class: "plot", role: "img", "aria-label": "Odds ratios of terms" }, ticks, marks);
}
