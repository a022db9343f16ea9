// Storing a file, and saying what became of it.

import { failure, field, h, notices, options, show } from "./dom.js";

/** A box for a collection's name, which suggests those that the caller may write to. */
export function collectionField(collections, id, value = "default") {
  const input = h("input", { name: "collection", value, list: id, required: true, maxlength: 100 });
  const names = collections.filter(({ writable }) => writable).map(({ name }) => [name, name]);
  return [field("Collection name", input), h("datalist", { id }, options(names))];
}

export const state = (kind, text) => h("span", { class: `state ${kind}` }, text);

/** What an upload did to a set that was there, and what was dropped or repaired. */
export function saved({ collection, duplicate, changes, input }) {
  const verb = changes.length ? "Changed in" : duplicate ? "Already in" : "Saved to";
  const remarks = [...changes, ...(input?.warnings ?? [])];
  return [state(remarks.length ? "remarked" : "ready", `${verb} ${collection}`), notices(remarks)];
}

/** The form, and an element for what comes of it. */
export function saveForm(client, subject, collections) {
  const status = h("div", { class: "saved", role: "status" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const onStatus = (text) => show(status, state("pending", `${text}…`));
    show(status, await client.save(subject, event.target.elements.collection.value, onStatus).then(saved, failure));
  };
  const controls = [collectionField(collections, "save-to"), h("button", { class: "small" }, "Save to collection")];
  return [h("form", { class: "row save", onsubmit }, controls), status];
}
