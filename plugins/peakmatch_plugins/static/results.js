// The results view of the page and of both plugins.

import { button, field, h, options, show, showLatest, waiting } from "./dom.js";
import { neighborFilters, neighborTable } from "./neighbors.js";
import { inputReport, predictionCards } from "./predictions.js";
import { downloadNeighbors, downloadPredictions } from "./tsv.js";

/**
 * Search for a subject (or a promise of one) and show the answer in `root`.
 *
 * `host.addTrack(id)` shows a neighbour in the host's genome browser. Optionally, `host.result` is an
 * answer already in hand, `host.aside` goes beside the neighbours, and `host.onResult(result, options)`
 * hears of the first answer and of each one after a change of filters.
 */
export function showResults(root, client, subject, host) {
  show(root, waiting("Reading the peaks and searching…"));
  return showLatest(root, async (isLatest) => {
    const read = await subject;
    const result = host.result ?? (await client.search(read));
    const [{ labels }, collections] = await Promise.all([client.json("models"), client.collections()]);
    return isLatest() && view({ client, subject: read, host, labels, collections }, result, isLatest);
  });
}

/** A plugin's panel: the results, and a way to ask again under another key. */
export function showPanel(root, client, subject, addTrack) {
  const body = h("div");
  const search = () => showResults(body, client, subject, { addTrack });
  const changeKey = async () => (await client.changeKey("Change the API key")) && search();
  show(root, body, h("footer", {}, button("API key", changeKey, { class: "small" })));
  search();
}

function view({ client, subject, host, labels, collections }, first, isShown) {
  let result;
  const listing = h("div", { class: "listing" });
  const list = (answer, chosen) => {
    result = answer;
    host.onResult?.(result, chosen);
    return neighborTable(result.neighbors, Object.keys(labels), host.addTrack);
  };
  const filters = neighborFilters({ labels, collections, predictions: first.predictions }, (chosen) =>
    showLatest(listing, async (isLatest) => {
      const answer = await client.search(subject, chosen);
      return isShown() && isLatest() && list(answer, chosen);
    }),
  );
  const heading = h(
    "header",
    {},
    h("h3", {}, "Similar experiments"),
    button("Neighbours TSV", () => downloadNeighbors(result), { class: "small" }),
  );
  const neighbors = h("section", { class: "card neighbors" }, heading, filters, show(listing, list(first, {})));
  const actions = [
    subject.file && saveForm(client, subject, collections),
    button("Predictions TSV", () => downloadPredictions([first]), { class: "small" }),
  ];
  return h(
    "article",
    { class: "results" },
    h("header", {}, h("h2", {}, first.file), h("div", { class: "row" }, actions)),
    inputReport(first),
    predictionCards(first),
    h("div", { class: host.aside && "beside" }, neighbors, host.aside),
  );
}

/** A box for a collection's name, which suggests those that the caller may write to. */
export function collectionField(collections, id) {
  const input = h("input", { name: "collection", value: "default", list: id, required: true, maxlength: 100 });
  const names = collections.filter(({ writable }) => writable).map(({ name }) => [name, name]);
  return [field("Collection name", input), h("datalist", { id }, options(names))];
}

/** Store a file, and keep `status` up to date. Resolves to the receipt, or to null for a failure. */
export async function followSave(client, subject, collection, status) {
  const say = (state, text) => Object.assign(status, { className: `state ${state}`, textContent: text });
  try {
    const receipt = await client.save(subject, collection, (state) => say("pending", `${state}…`));
    say("ready", `${receipt.duplicate ? "Already in" : "Saved to"} ${receipt.collection}`);
    return receipt;
  } catch (error) {
    say("failed", error.message);
    return null;
  }
}

function saveForm(client, subject, collections) {
  const status = h("span", { class: "state", role: "status" });
  const onsubmit = (event) => {
    event.preventDefault();
    followSave(client, subject, event.target.elements.collection.value, status);
  };
  const controls = [collectionField(collections, "save-to"), h("button", { class: "small" }, "Save to collection")];
  return h("form", { class: "row save", onsubmit }, controls, status);
}
