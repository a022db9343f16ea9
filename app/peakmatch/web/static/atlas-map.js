// The atlas as a scatter plot, coloured by a label, with the query among its neighbours.

import { card, counted, h, select, showLatest, svg, waiting } from "../plugins/dom.js";
import { figureButtons, standalone } from "./figures.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 500, 26];
const COLOURS = ["#3b82c4", "#e9a820", "#159a78", "#c7619f", "#7c5cd6", "#56bfe0", "#8c6239", "#9bb830", "#e5737a", "#1e3a6e"];
const OTHER = "#c5d0d5";

export class AtlasMap {
  #body = h("div", {}, waiting("Drawing the map…"));
  #kind;

  /** `kinds` are the labels to colour by. */
  constructor(kinds) {
    this.#kind = select(kinds.map((kind) => [kind, `Colour by ${kind}`]), { "aria-label": "Colour by" });
    const save = figureButtons("Map", () => withLegend(this.#body));
    this.element = card("atlas", "Map of the atlas", [this.#kind, save], this.#body);
  }

  /** `answer` is the promise of a map from the API. */
  load(answer, neighbors = [], predictions = {}) {
    const draw = () =>
      showLatest(this.#body, async () => figure(await answer, this.#kind.value, neighbors, predictions));
    this.#kind.onchange = draw;
    draw();
  }
}

function figure({ references, query }, kind, neighbors, predictions) {
  const project = projection(references);
  const points = references.map((point) => ({ ...point, ...project(point), value: point.labels[kind] }));
  const colours = palette(points, predictions[kind]?.label);
  const near = new Set(neighbors.map(({ id }) => id));
  const layer = (point) => 2 * near.has(point.id) + colours.has(point.value);
  const dots = points.toSorted((a, b) => layer(a) - layer(b)).map(({ id, x, y, value, name }) => {
    const look = { cx: x, cy: y, r: near.has(id) ? 4.6 : 3.6, fill: colours.get(value) ?? OTHER };
    return svg("circle", { ...look, class: near.has(id) ? "dot near" : "dot" }, svg("title", {}, `${name}: ${value ?? "unknown"}`));
  });
  const place = query && project(query);
  const description = `${counted(points.length, "reference experiment")}; near points are similar (t-SNE).`;
  const caveat = " This file is put beside its nearest references, however unlike them it is.";
  const rings = points.some(({ id }) => near.has(id)) && " Rings mark the experiments in the table.";
  const plot = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description };
  const legend = [...colours, ["other", OTHER]].map(([value, colour]) => h("li", { style: { "--colour": colour } }, value));
  return h(
    "figure",
    {},
    svg("svg", plot, dots, captions(points, colours, place), place && marker(place)),
    h("ul", { class: "legend" }, legend),
    h("figcaption", { class: "muted" }, description, place && caveat, rings),
  );
}

function withLegend(body) {
  return standalone(body.querySelector("svg"), (copy) => {
    body.querySelectorAll(".legend li").forEach(({ style, textContent }, at) => {
      const y = MARGIN + 24 * at;
      const dot = svg("circle", { cx: WIDTH + 10, cy: y, r: 5, fill: style.getPropertyValue("--colour") });
      copy.append(dot, svg("text", { x: WIDTH + 22, y: y + 5 }, textContent));
    });
    copy.setAttribute("viewBox", `0 0 ${WIDTH + 200} ${HEIGHT}`);
  });
}

function projection(references) {
  const axis = (name, length) => {
    const values = references.map((point) => point[name]);
    const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    return (value) => MARGIN + ((value - low) / (high - low || 1)) * (length - 2 * MARGIN);
  };
  const [across, down] = [axis("x", WIDTH), axis("y", HEIGHT)];
  return ({ x, y }) => ({ x: across(x), y: down(y) });
}

/** Colours for the commonest values, and always for the predicted one. */
function palette(points, predicted) {
  const groups = [...Map.groupBy(points.filter(({ value }) => value), ({ value }) => value)];
  const ranked = groups.sort((a, b) => b[1].length - a[1].length).map(([value]) => value);
  const chosen = ranked.slice(0, COLOURS.length);
  if (ranked.indexOf(predicted) >= COLOURS.length) chosen.splice(-1, 1, predicted);
  return new Map(chosen.map((value, at) => [value, COLOURS[at]]));
}

/** Each coloured value is written above its densest spot, unless something is there already. */
function captions(points, colours, query) {
  const taken = query ? [query, { x: query.x, y: query.y + flagOffset(query) }] : [];
  return [...colours.keys()].map((value) => {
    const members = points.filter((point) => point.value === value).slice(0, 300);
    const crowd = (a) => members.filter((b) => Math.hypot(a.x - b.x, a.y - b.y) < 25).length;
    const { x, y } = members.reduce((best, point) => (crowd(point) > crowd(best) ? point : best));
    const spots = [-16, 24, 40].map((shift) => ({ x: inside(x), y: Math.max(12, y + shift) }));
    const spot = spots.find((a) => taken.every((b) => Math.abs(a.x - b.x) > 75 || Math.abs(a.y - b.y) > 20));
    if (spot) taken.push(spot);
    return spot && svg("text", { ...spot, class: "caption" }, value);
  });
}

const inside = (x) => Math.min(Math.max(x, 50), WIDTH - 50);
const flagOffset = ({ y }) => (y < 70 ? 44 : -44);

function marker({ x, y }) {
  const flag = { x: inside(x), y: y + flagOffset({ y }) };
  return svg(
    "g",
    { class: "query" },
    svg("circle", { cx: x, cy: y, r: 20, class: "halo" }),
    svg("line", { x1: x, y1: y, x2: flag.x, y2: flag.y }),
    svg("circle", { cx: x, cy: y, r: 6.5 }),
    svg("rect", { x: flag.x - 38, y: flag.y - 12, width: 76, height: 24, rx: 12 }),
    svg("text", { x: flag.x, y: flag.y + 4.5 }, "This file"),
  );
}
