// The table of similar experiments, and its filters.

import { source } from "./accessions.js";
import { button, capitalized, failure, field, h, select, show, table } from "./dom.js";
import { bar } from "./predictions.js";

const CHOICES = {
  by: ["Similar in", [["experiment", "Experiment"], ["origin", "Cell of origin"]]],
  model: ["Model", [["region-set2vec", "region-set2vec"], ["re-vae", "RE-VAE"]]],
  k: ["Show", [10, 25, 50, 100].map((k) => [k, k])],
};

/** `onChange` gets the search's options. */
export function neighborFilters({ labels, collections, predictions }, onChange) {
  const choice = (name) => field(CHOICES[name][0], select(CHOICES[name][1], { name }));
  const byLabel = Object.entries(labels).map(([kind, values]) => {
    const best = predictions[kind]?.label;
    const others = best ? [[`${kind}!=${best}`, `Any but ${best}`]] : [];
    const each = Object.keys(values).sort(Intl.Collator("en").compare).map((value) => [`${kind}=${value}`, value]);
    return field(capitalized(kind), select([["", "Any"], ...others, ...each], { name: "where" }));
  });
  const among = select([["", "All"], ...collections.map(({ id, name }) => [id, name])], { name: "collection" });
  const onchange = ({ currentTarget }) => {
    const chosen = new FormData(currentTarget);
    onChange({ ...Object.fromEntries(chosen), where: chosen.getAll("where") });
  };
  const fields = [choice("by"), byLabel, field("Collection", among), choice("model"), choice("k")];
  return h("form", { class: "filters", "aria-label": "Filters", onchange }, fields);
}

/** `addTrack(id)` resolves to the track's description, whose note is then shown. */
export function neighborTable(neighbors, kinds, addTrack) {
  if (!neighbors.length) return h("p", { class: "muted" }, "No experiment passes these filters.");
  const status = h("div", { role: "status" });
  const add = (id) =>
    addTrack(id).then(
      ({ name, note }) => show(status, h("p", { class: "notice done" }, `Added ${name}. ${note}`)),
      (error) => show(status, failure(error)),
    );
  const rows = neighbors.map((one) => {
    return h(
      "tr",
      { "data-id": one.id },
      h("th", { scope: "row" }, one.name, h("small", {}, source(one))),
      h("td", {}, labelList(one, kinds)),
      h("td", { class: "score" }, h("data", { value: one.score }, one.score.toFixed(2)), bar(one.score)),
      h("td", { class: "overlap", title: "Jaccard index over the model's regions" }, one.jaccard?.toFixed(2) ?? ""),
      h("td", {}, button("+ Track", () => add(one.id), { class: "small", "aria-label": `Add ${one.name} as a track` })),
    );
  });
  const headings = ["Experiment", "Labels", "Similarity", "Overlap", h("span", { class: "unseen" }, "Track")];
  return [table("Similar experiments", headings, rows), status];
}

/** The `kinds` of label that are predicted and, for a user's own set, the others under their keys. */
export function labelList({ labels, collection }, kinds) {
  const own = collection === "reference" ? [] : Object.keys(labels).filter((key) => !kinds.includes(key));
  const texts = [...kinds.map((kind) => labels[kind]), ...own.map((key) => `${key}: ${labels[key]}`)];
  return texts.filter(Boolean).map((text) => h("span", { class: "tag" }, text));
}
