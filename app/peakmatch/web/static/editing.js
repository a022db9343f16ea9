// The dialogs that change sets and collections. Each resolves when it closes, to what the server answered.

import { setPath } from "../plugins/client.js";
import { button, counted, failure, field, h, muted, row, show } from "../plugins/dom.js";
import { collectionField } from "../plugins/saving.js";

export const collectionPath = (collection) => `collections/${encodeURIComponent(collection)}`;

/** `submit(values)` gets the form's data. The dialog stays open with a refusal, so that nothing typed is lost. */
function ask(title, content, verb, submit, look = "") {
  const status = h("div");
  const confirm = h("button", { class: `primary ${look}` }, verb);
  let answer;
  const onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      answer = await submit(new FormData(event.target));
      dialog.close();
    } catch (error) {
      show(status, failure(error));
      confirm.disabled = false;
    }
  };
  const form = h("form", { onsubmit }, h("h2", {}, title), content, status, row(confirm, button("Cancel", () => dialog.close())));
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(answer))).finally(() => dialog.remove());
}

const textField = (label, name, value, more) => field(label, h("input", { name, value, ...more }));
const nameField = (value, maxlength) => textField("Name", "name", value, { required: true, maxlength });
const called = (sets) => (sets.length === 1 ? sets[0].name : counted(sets.length, "set"));

/** Sets that are done are not sent again after a refusal, which names the one that it is about. */
function forEach(sets, send) {
  const left = [...sets];
  return async (values) => {
    while (left.length) {
      await send(left[0], values).catch(({ message }) => Promise.reject(new Error(`${left[0].name}: ${message}`)));
      left.shift();
    }
  };
}

function labelRows(pairs) {
  const line = ([key, value]) => h("div", { class: "pair" }, textField("Label", "key", key, { maxlength: 100 }), textField("Value", "value", value));
  const lines = h("div", { class: "pairs" }, pairs.map(line));
  return [lines, row(button("Add a label", () => lines.appendChild(line([])).querySelector("input").focus(), { class: "small" }))];
}

function typedLabels(values) {
  const texts = values.getAll("value");
  return values.getAll("key").map((key, at) => [key.trim(), texts[at].trim()]).filter(([key, text]) => key && text);
}

export function editSet(client, set, kinds) {
  const held = new Map(Object.entries(set.labels));
  const pairs = [...held, ...kinds.filter((kind) => !held.has(kind)).map((kind) => [kind])];
  const submit = (values) => {
    const typed = new Map(typedLabels(values));
    const removed = [...held.keys()].filter((key) => !typed.has(key)).map((key) => [key, null]);
    // A box shows no line break, so a label that was not touched must not be sent back without its own.
    const changed = [...typed].filter(([key, text]) => text !== held.get(key)?.replace(/[\r\n]/g, ""));
    return client.json(setPath(set.id), {}, { name: values.get("name"), labels: Object.fromEntries([...removed, ...changed]) }, "PATCH");
  };
  return ask("Rename and label", [nameField(set.name, 255), labelRows(pairs), muted("A label with no value is removed.")], "Save", submit);
}

export function labelSets(client, sets) {
  const send = ({ id }, values) => client.json(setPath(id), {}, { labels: Object.fromEntries(typedLabels(values)) }, "PATCH");
  return ask(`Label ${called(sets)}`, [labelRows([[]]), muted("Their other labels stay.")], "Save", forEach(sets, send));
}

export function moveSets(client, sets, collections) {
  const send = ({ id }, values) => client.json(setPath(id), {}, { collection: values.get("collection") }, "PATCH");
  const content = [collectionField(collections, "move-to", ""), muted("A new name makes a private collection.")];
  return ask(`Move ${called(sets)}`, content, "Move", forEach(sets, send));
}

export function deleteSets(client, sets) {
  const send = ({ id }) => client.request(setPath(id), {}, null, "DELETE");
  return ask(`Delete ${called(sets)}?`, muted("Files and labels are removed from the server for good."), "Delete", forEach(sets, send), "danger");
}

/** With no `collection`, a new one is made. */
export function editCollection(client, collection) {
  const { id, name, description } = collection ?? {};
  const submit = (values) => client.json(id ? collectionPath(id) : "collections", {}, Object.fromEntries(values), id ? "PATCH" : "POST");
  const content = [nameField(name, 100), textField("Description", "description", description)];
  return ask(id ? "Rename the collection" : "New collection", content, "Save", submit);
}

export function shareCollection(client, { id, name, public: isPublic }) {
  const submit = () => client.json(collectionPath(id), {}, { public: !isPublic }, "PATCH");
  if (isPublic) return ask(`Make ${name} private?`, muted("Only its owner will be able to read it."), "Make private", submit);
  return ask(`Share ${name}?`, muted("Everyone who has a key to this server will be able to search it and download its files."), "Share", submit);
}

export function deleteCollection(client, { id, name, region_sets }) {
  const submit = () => client.request(collectionPath(id), {}, null, "DELETE");
  const warning = muted(`It is removed for good, with its ${counted(region_sets, "set")} and their files.`);
  return ask(`Delete ${name}?`, warning, "Delete", submit, "danger");
}
