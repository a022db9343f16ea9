// How alike each two files of a run are, in the sheet's order, where a swap stands out.

import { card, h, muted, svg } from "../plugins/dom.js";
import { tsvButton } from "../plugins/tsv.js";
import { figureButtons, standalone } from "./figures.js";

const LONGEST_NAME = 36;
const LETTER = 8;

const shade = (value) => `hsl(175 ${30 + 45 * Math.max(0, value)}% ${98 - 74 * Math.max(0, value)}%)`;

const rounded = (value) => value.toFixed(2).replace("-0.00", "0.00");

/** Names often differ only at their ends. */
const shortened = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, 15)}…${name.slice(16 - LONGEST_NAME)}` : name);

/** A file that was refused has no correlations, and is left out. Files of two species have none either. */
export function heatMap(allNames, allCorrelations, allFiles, options) {
  const read = (values) => values.filter((_, at) => !allFiles[at].error);
  const [names, correlations, files] = [allNames, allCorrelations.map(read), allFiles].map(read);
  const areCompared = (first, second) => files[first].input.species === files[second].input.species;
  if (names.length < 2) return null;
  const labels = names.map(shortened);
  const side = names.length > 24 ? 14 : 30;
  const margin = 12 + LETTER * Math.max(...labels.map(({ length }) => length));
  const end = side * names.length;
  const cells = correlations.map((values, down) =>
    values.map((value, across) => {
      if (!areCompared(down, across)) return null;
      const [x, y] = [margin + side * across, side * down];
      const title = svg("title", {}, `${names[down]} and ${names[across]}: ${rounded(value)}`);
      const figure = { x: x + side / 2, y: y + side / 2 + 3.5, class: value > 0.6 ? "value light" : "value" };
      return [svg("rect", { x, y, width: side - 1, height: side - 1, fill: shade(value) }, title), side > 20 && svg("text", figure, rounded(value))];
    }),
  );
  const captions = labels.map((label, at) => {
    const [middle, look] = [side * (at + 0.5) + 4, { class: `name ${files[at].verdict}` }];
    const below = `translate(${margin + middle} ${end + 6}) rotate(-90)`;
    return [svg("text", { ...look, x: margin - 6, y: middle }, label), svg("text", { ...look, transform: below }, label)];
  });
  const scale = [1, 0.75, 0.5, 0.25, 0].map((value, at) => [
    svg("rect", { x: margin + end + 14, y: 16 * at, width: 14, height: 16, fill: shade(value) }),
    at % 2 === 0 && svg("text", { x: margin + end + 33, y: 16 * at + 12 }, value),
  ]);
  const [width, height] = [margin + end + 60, Math.max(end + margin, 84)];
  const frame = { viewBox: `0 0 ${width} ${height}`, width, class: "plot", role: "img", "aria-label": "Correlations between the files" };
  const plot = svg("svg", frame, cells, captions, scale);
  const pairs = correlations.flatMap((values, down) =>
    values.map((correlation, across) => ({ first: names[down], second: names[across], correlation })).filter((_, across) => areCompared(down, across)),
  );
  const actions = [tsvButton("Correlations", pairs, options), figureButtons("Heat map", () => standalone(plot))];
  const caption = muted(
    "Correlation over the model's regions, in the sheet's order. Files that conflict with their labels are named in red.",
    pairs.length < names.length ** 2 && " Files of two species are not compared.",
  );
  return card("heat-map", "How alike the files are", actions, caption, h("div", { class: "wide" }, plot));
}
