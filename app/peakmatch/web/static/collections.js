// Browsing collections, and following uploads into them.

import { source } from "../plugins/accessions.js";
import { button, counted, field, h, show, showLatest, table } from "../plugins/dom.js";
import { labelList } from "../plugins/neighbors.js";
import { collectionField, followSave } from "../plugins/results.js";
import { offerGenomes, pickFiles } from "./file-controls.js";

const PAGE = 50;
const POLL_MS = 2000;

export class Collections {
  #chosen = "reference";
  #queue = Promise.resolve();
  #poll;
  #kinds = [];
  #list = h("nav", { class: "shelf", "aria-label": "Collections" });
  #destination = h("div");
  #uploads = h("ul", { class: "uploads", "aria-label": "Uploads", "aria-live": "polite" });
  #genome = h("select");
  #sets = h("div");
  #title = h("h2");
  #words = h("input", { type: "search", maxlength: 255, oninput: () => this.#showSets() });

  /** `open(subject)` shows a set's results. */
  constructor(client, root, open) {
    this.client = client;
    this.open = open;
    const choose = h("button", { type: "button", class: "primary" }, "Upload files");
    const upload = h(
      "section",
      { class: "card upload" },
      h("h3", {}, "Add your own files"),
      h("p", { class: "muted" }, "They are stored, and found by later searches. A new name makes a private collection."),
      this.#destination,
      [field("Assembly", this.#genome), choose, this.#uploads],
    );
    const sets = h("section", { class: "card" }, h("header", {}, this.#title, field("Search names and labels", this.#words)), this.#sets);
    show(root, h("div", { class: "collections" }, h("div", {}, this.#list, upload), sets));
    show(this.#destination, collectionField([], "upload-to"));
    pickFiles(choose, (files) => this.addFiles(files));
  }

  refresh() {
    return showLatest(this.#list, async () => {
      const all = await this.client.collections();
      const { genomes, labels } = await this.client.json("models");
      this.#kinds = Object.keys(labels);
      offerGenomes(this.#genome, genomes);
      this.#destination.lastChild.replaceWith(collectionField(all, "upload-to")[1]);
      const buttons = all.map((collection) => {
        const { id, name, region_sets, public: shared } = collection;
        const label = [name, h("small", {}, `${counted(region_sets, "set")}, ${shared ? "public" : "private"}`)];
        return button(label, () => choose(collection), { value: id });
      });
      const choose = ({ id, name }) => {
        this.#chosen = id;
        for (const one of buttons) one.ariaPressed = one.value === id;
        show(this.#title, name);
        this.#showSets();
      };
      choose(all.find(({ id }) => id === this.#chosen) ?? all[0]);
      return buttons;
    });
  }

  addFiles(files) {
    const collection = this.#destination.querySelector("input").value.trim();
    const genome = this.#genome.value;
    for (const file of files) {
      const status = h("span", { class: "state pending" }, "waiting…");
      this.#uploads.append(h("li", {}, h("span", {}, file.name), status));
      this.#queue = this.#queue.then(async () => {
        const receipt = await followSave(this.client, { name: file.name, file, genome }, collection, status);
        this.#chosen = receipt?.collection_id ?? this.#chosen;
        this.refresh();
      });
    }
  }

  /** `cursors` are those of the pages that led here. */
  #showSets(cursors = []) {
    clearTimeout(this.#poll);
    return showLatest(this.#sets, async (isLatest) => {
      const listing = { collection: this.#chosen, q: this.#words.value.trim(), limit: PAGE, cursor: cursors.at(-1) };
      const { items, total, next_cursor } = await this.client.json("region-sets", listing);
      if (!items.length) return h("p", { class: "waiting" }, "No region set here.");
      if (isLatest() && items.some(({ status }) => status === "pending")) {
        this.#poll = setTimeout(() => this.#showSets(cursors), POLL_MS);
      }
      const turn = (to) => this.#showSets(to).then(() => this.#sets.querySelector(".scroller")?.focus());
      const first = cursors.length * PAGE + 1;
      return [
        table("Region sets", ["Name", "Labels", "Source"], items.map((one) => this.#row(one))),
        h(
          "div",
          { class: "row pager" },
          h("span", { class: "muted" }, `${first} to ${first + items.length - 1} of ${total.toLocaleString("en")}`),
          cursors.length > 0 && button("Previous", () => turn(cursors.slice(0, -1)), { class: "small" }),
          next_cursor && button("Next", () => turn([...cursors, next_cursor]), { class: "small" }),
        ),
      ];
    });
  }

  #row(set) {
    const { id, name, status, error, input } = set;
    const title = status === "ready" ? button(name, () => this.open({ id, name }), { class: "link" }) : name;
    let origin = input ? `${input.genome}, ${counted(input.regions, "peak")}` : source(set);
    if (status !== "ready") origin = h("span", { class: `state ${status}` }, error?.message ?? "being embedded…");
    return h("tr", {}, h("th", { scope: "row" }, title), h("td", {}, labelList(set, this.#kinds)), h("td", {}, origin));
  }
}
