// Browsing and managing collections. The URL names the collection (`in`), the search words (`q`) and the page (`after`).

import { action, button, counted, download, field, h, muted, redraw, row, show, showLatest, waiting } from "../plugins/dom.js";
import { percent } from "../plugins/predictions.js";
import { collectionField, state } from "../plugins/saving.js";
import { collectionPath, deleteCollection, editCollection, shareCollection } from "./editing.js";
import { assemblyField, fileButton, sortOut } from "./files.js";
import { change, current, go, href } from "./route.js";
import { PAGE, setTable } from "./sets.js";
import { enqueue, uploadList } from "./uploads.js";

const POLL_MS = 2000;
const MISSING_FILES = "!missing.txt";

export class Collections {
  #shelf = h("nav", { class: "shelf", "aria-label": "Collections" });
  #destination = h("div");
  #uploads = h("div", { class: "stack" });
  #heading = h("div", { class: "stack" });
  #status = h("div", { role: "status" });
  #sets = h("div", {}, waiting("Listing…"));
  #words = h("input", { type: "search", maxlength: 255, oninput: ({ target }) => this.#search(target.value) });
  #ticked = new Set();
  #open;
  #poll;

  constructor({ client, models, kept: { uploads }, signal }) {
    Object.assign(this, { client, models, uploads, signal });
    this.assembly = assemblyField(models.genomes);
    const choose = fileButton("Upload files", (files) => this.addFiles(files), { class: "primary" });
    const upload = h("section", { class: "card stack upload" }, h("h3", {}, "Add your own files"), this.#destination, this.assembly, choose, this.#uploads);
    const create = async () => {
      const made = await editCollection(client);
      if (made) go("collections", { in: made.id });
    };
    const side = h("div", { class: "stack side" }, this.#shelf, button("New collection", create), upload);
    const main = h("section", { class: "card stack" }, this.#heading, this.#status, field("Search names and labels", this.#words), this.#sets);
    this.element = h("div", { class: "collections" }, side, main);
    uploads.watch(() => this.#showUploads(), signal);
    this.#showUploads();
  }

  async addFiles(files) {
    const [genome, collection] = [this.assembly.lastChild.value, await this.#target()];
    const { sheets, peaks } = await sortOut(this.client, files, { needsSheet: true });
    await enqueue(this.client, this.uploads, collection, sheets, peaks.map((file) => ({ ...file, genome })));
  }

  async #target() {
    await this.listing;
    return this.#destination.querySelector("input")?.value.trim() ?? this.#open.id;
  }

  #showUploads() {
    redraw(this.#uploads, uploadList(this.uploads, this.models.genomes));
    const over = this.uploads.items.filter(({ result, error }) => result ?? error).length;
    if (over > this.uploadsOver) this.#refresh();
    this.uploadsOver = over;
  }

  #search(q) {
    change({ q, after: [] }, { replace: Boolean(current().params.q) });
  }

  #refresh = () => !this.signal.aborted && this.update(current().params);

  update({ in: id = "reference", q = "", after }) {
    clearTimeout(this.#poll);
    if (this.#words.value !== q) this.#words.value = q;
    return (this.listing = showLatest(this.#sets, async (isLatest) => {
      const collections = await this.client.collections();
      const collection = collections.find((listed) => listed.id === id);
      if (!isLatest()) return;
      this.#showCollection(collection ?? collections[0], collections);
      if (!collection) return h("p", { class: "notice" }, "That collection is gone, or this key may not read it.");
      const page = await this.client.json("region-sets", { collection: id, q: q.trim(), limit: PAGE, cursor: after.at(-1) });
      if (!isLatest()) return;
      if (!page.items.length && after.length) return void change({ after: after.slice(0, -1) }, { replace: true });
      if (page.items.some(({ status }) => status === "pending")) this.#poll = setTimeout(this.#refresh, POLL_MS);
      const kinds = Object.keys(this.models.labels);
      const context = { client: this.client, kinds, collections, collection, ticked: this.#ticked, status: this.#status, refresh: this.#refresh };
      return setTable(context, page, { q, after });
    }));
  }

  #showCollection(collection, collections) {
    const { id, title, description, writable } = collection;
    if (id !== this.#open?.id) show(this.#status);
    if (id !== this.#open?.id || writable) {
      const own = muted(`They are stored in ${title}. A sample sheet among them gives their labels and assemblies.`);
      show(this.#destination, writable ? own : [collectionField(collections, "upload-to"), muted("A new name makes a private collection.")]);
    }
    this.#open = collection;
    const entry = (listed) => {
      const look = { href: href("collections", { in: listed.id }), "aria-current": listed.id === id && "true" };
      return h("a", look, listed.title, h("small", {}, summary(listed)));
    };
    redraw(this.#shelf, collections.map(entry));
    redraw(this.#heading, h("div", {}, h("h2", {}, title), muted(description)), this.#actions(collection));
  }

  #actions(collection) {
    const { id, writable, region_sets } = collection;
    const audit = async () => go("check", { audit: (await this.client.json(`${collectionPath(id)}/audit`, {}, null, "POST")).id });
    const canAudit = region_sets > 0 && id !== "reference";
    const tools = [canAudit && action("Audit labels", audit, this.#status), writable && this.#changes(collection)];
    return [tools.some(Boolean) && row(tools), region_sets > 0 && h("div", { class: "row pager" }, muted("Export"), this.#exports(collection))];
  }

  #changes(collection) {
    const { client } = this;
    const dialog = (label, open, look = "") => button(label, () => open(client, collection).then(this.#refresh), { class: `small ${look}` });
    const remove = async () => (await deleteCollection(client, collection)) && go("collections", {}, { replace: true });
    const fit = async () => {
      const job = await client.json(`${collectionPath(collection.id)}/head`, {}, null, "POST");
      const { labels } = await client.follow(job.id, (status) => show(this.#status, state("pending", `Fitting: ${status}…`)));
      const held = (accuracy) => (accuracy === null ? "" : ` (${percent(accuracy)} right when held out)`);
      const learnt = labels.map(({ key, species, accuracy }) => `${key} for ${species}${held(accuracy)}`).join(", ");
      show(this.#status, h("p", { class: "notice done" }, `Fitted ${learnt}. In a file's results, choose “Labels from” ${collection.title}.`));
      this.#refresh();
    };
    const relabel = (sheets) => enqueue(client, this.uploads, collection.id, sheets, []);
    return [
      fileButton("Label from a sheet", relabel, { class: "small", multiple: false }),
      action(collection.head?.stale ? "Fit again" : "Fit", fit, this.#status, { title: "Learn this collection's own labels" }),
      dialog("Rename", editCollection),
      dialog(collection.public ? "Make private" : "Share", shareCollection),
      button("Delete collection", remove, { class: "small danger" }),
    ];
  }

  #exports({ id, name }) {
    const path = collectionPath(id);
    const save = (label, part, ending, options) => {
      const work = async () => {
        const file = await this.client.blob(`${path}/${part}`, options);
        download(`${name}.${ending}`, file);
        if (part === "files" && (await endsWithEntry(file, MISSING_FILES))) {
          throw new Error(`Some files are damaged or lost. The zip holds the rest, and ${MISSING_FILES} in it names them.`);
        }
      };
      return action(label, work, this.#status);
    };
    const vectors = Object.keys(this.models.species).map((species) => save(`Vectors, ${species}`, "vectors", `${species}.parquet`, { species }));
    return [id !== "reference" && save("Files with their sheet", "files", "zip"), save("Sheet", "sheet", "xlsx"), vectors];
  }
}

/** A zip closes with the names of its entries, and at most 126 bytes more. */
const endsWithEntry = async (zip, name) => (await zip.slice(-126 - name.length).text()).includes(name);

function summary({ region_sets, refused, public: isPublic, owner, head }) {
  const facts = [counted(region_sets, "set"), refused > 0 && `${refused} refused`, isPublic ? "public" : "private", head?.fitted && "fitted"];
  return [...facts, owner && owner !== "local" && `of ${owner}`].filter(Boolean).join(", ");
}
