// The table of similar experiments, and its filters.

import { source } from "./accessions.js";
import { action, button, capitalized, field, figureCell, h, muted, select, show, table, unseen } from "./dom.js";
import { bar } from "./predictions.js";

const CHOICES = {
  by: ["Similar in", [["experiment", "Experiment"], ["origin", "Cell of origin"]]],
  model: ["Model", [["region-set2vec", "region-set2vec"], ["re-vae", "RE-VAE"]]],
  k: ["Show", [10, 25, 50, 100].map((k) => [k, k])],
};

/** The search's options, with the defaults for those that `chosen` lacks. */
export function searchOptions({ by = "experiment", model = "region-set2vec", k = "10", ...chosen }) {
  const { where = [], collection, species, labels_from } = chosen;
  return { by, model, k, where, collection, species, labels_from };
}

/** A filter for each kind of label. `best` gives the values that "Any but" leaves out. */
export function labelFilters(labels, where = [], best = {}) {
  return Object.entries(labels).map(([kind, values]) => {
    const chosen = where.find((filter) => filter.startsWith(`${kind}=`) || filter.startsWith(`${kind}!=`));
    const others = best[kind] ? [`${kind}!=${best[kind].label}`] : [];
    const each = Object.keys(values).sort(Intl.Collator("en").compare).map((value) => `${kind}=${value}`);
    const filters = [...new Set([...others, ...each, ...(chosen ? [chosen] : [])])];
    const choices = filters.map((filter) => [filter, filter.slice(kind.length).replace(/^(!?)=/, (_, not) => not && "Any but ")]);
    return field(capitalized(kind), select([["", "Any"], ...choices], { name: "where" }, chosen));
  });
}

export const collectionFilter = (collections, chosen) =>
  field("Collection", select([["", "All"], ...collections.map(({ id, title }) => [id, title])], { name: "collection" }, chosen));

export function formValues(form) {
  const values = new FormData(form);
  return { ...Object.fromEntries(values), where: values.getAll("where") };
}

/** `onChange` gets the search's options. */
export function neighborFilters({ species, collections, result: { input, predictions }, options }, onChange) {
  const own = input.species ?? Object.keys(species)[0];
  const across = Boolean(options.species);
  const choice = (name) => field(CHOICES[name][0], select(CHOICES[name][1], { name }, options[name]));
  const among = select([["", capitalized(own)], ["human", "Human"]], { name: "species" }, options.species);
  const fields = [
    own === "mouse" && "human" in species && field("Species", among),
    choice("by"),
    labelFilters((species[options.species] ?? species[own]).labels, options.where, predictions),
    !across && [collectionFilter(collections, options.collection), choice("model")],
    choice("k"),
  ];
  const onchange = ({ currentTarget, target }) =>
    onChange({ ...options, ...formValues(currentTarget), ...(target === among && { where: [], collection: "" }) });
  return h("form", { class: "filters", "aria-label": "Filters", onchange }, fields);
}

/** `addTrack(id)` resolves to the track's description, whose note is then shown. `onWhy(id)` is optional. */
export function neighborTable(neighbors, kinds, { addTrack, onWhy }) {
  if (!neighbors.length) return muted("No experiment passes these filters.");
  const status = h("div", { role: "status" });
  const add = async (id) => {
    const { name, note } = await addTrack(id);
    show(status, h("p", { class: "notice done" }, `Added ${name}. ${note}`));
  };
  // Another species has no overlap with the file, no regions in common, and no place on its genome.
  const isComparable = neighbors[0].jaccard !== null;
  const names = distinctNames(neighbors);
  const rows = neighbors.map((neighbor, at) => {
    const { id, score, jaccard } = neighbor;
    const actions = [
      onWhy && button("Why?", () => onWhy(id), { class: "small", "aria-label": `Why ${names[at]}?` }),
      action("+ Track", () => add(id), status, { "aria-label": `Add ${names[at]} as a track` }),
    ];
    return h(
      "tr",
      { "data-id": id },
      h("th", { scope: "row" }, names[at], h("small", {}, source(neighbor))),
      h("td", { class: "labels" }, labelList(neighbor, kinds)),
      h("td", { class: "number score" }, h("data", { value: score }, score.toFixed(2)), bar(score)),
      isComparable && [figureCell(jaccard.toFixed(2)), h("td", { class: "actions" }, actions)],
    );
  });
  const overlap = h("abbr", { title: "Jaccard index over the model's regions" }, "Overlap");
  const headings = ["Experiment", "Labels", "Similarity", ...(isComparable ? [overlap, unseen("Actions")] : [])];
  return [table("Similar experiments", headings, rows), status];
}

/** Sets of one name get the start of their ids. */
export function distinctNames(sets) {
  const named = Map.groupBy(sets, ({ name }) => name);
  return sets.map(({ id, name, collection }) => {
    return named.get(name).length > 1 && collection !== "reference" ? `${name} #${id.slice(0, 6)}` : name;
  });
}

/** The `kinds` of label that are predicted and, for a user's own set, the others under their keys. */
export function labelList({ labels, collection }, kinds) {
  const own = collection === "reference" ? [] : Object.keys(labels).filter((key) => !kinds.includes(key));
  const texts = [...kinds.map((kind) => labels[kind]), ...own.map((key) => `${key}: ${labels[key]}`)];
  return texts.filter(Boolean).map((text) => h("span", { class: "tag" }, text));
}
