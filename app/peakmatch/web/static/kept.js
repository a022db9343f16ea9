// Dropped files and what is known of them, kept in IndexedDB so that this tab finds them after a reload.

import { MAX_BYTES } from "../plugins/client.js";

const STALE_MS = 7 * 24 * 3600 * 1000;
const DRAW_MS = 400;
const newId = () => Math.random().toString(36).slice(2, 8);
const TAB = (sessionStorage["peakmatch tab"] ??= `${Date.now()} ${newId()}`);

const within = (...prefix) => IDBKeyRange.bound(prefix, [...prefix, []]);

const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("peakmatch");
  request.onupgradeneeded = () => request.result.createObjectStore("work");
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let writing = 0;

/** Failures are announced as `trouble`: the page works on, with what it has in memory. */
async function transact(mode, work) {
  writing += 1;
  try {
    const transaction = (await database).transaction("work", mode);
    const request = work(transaction.objectStore("work"));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    return request?.result;
  } catch {
    dispatchEvent(new CustomEvent("trouble", { detail: new Error("This browser could not keep your files, so a reload will lose them.") }));
  } finally {
    writing -= 1;
  }
}

export const isWriting = () => writing > 0;

export const forgetAll = () => transact("readwrite", (store) => store.delete(within(TAB)));

/** Nothing tells that a tab has closed, so what it left goes with age. */
export function forgetOldTabs() {
  const [oldest] = [TAB, String(Date.now() - STALE_MS)].sort();
  return transact("readwrite", (store) => store.delete(IDBKeyRange.upperBound([oldest], true)));
}

/** Items are plain objects, each with a `name` and perhaps a `file`. The list announces every `change`. */
export class KeptList extends EventTarget {
  items = [];

  static async open(name) {
    const list = Object.assign(new KeptList(), { name });
    const read = async (part) => (await transact("readonly", (store) => store.getAll(within(TAB, name, part)))) ?? [];
    const files = new Map(await read("file"));
    list.items = (await read("item")).map((item) => ({ ...item, file: files.get(item.key) })).sort((a, b) => a.order - b.order);
    return list;
  }

  find(key) {
    return this.items.find((item) => item.key === key);
  }

  /** Items of one name are numbered. */
  title(item) {
    const namesakes = this.items.filter(({ name }) => name === item.name);
    return namesakes.length > 1 ? `${item.name} (${namesakes.indexOf(item) + 1})` : item.name;
  }

  add(given) {
    const first = (this.items.at(-1)?.order ?? 0) + 1;
    const items = given.map((item, at) => ({ ...item, key: newId(), order: first + at }));
    this.items.push(...items);
    this.#write(items, (store, item) => {
      this.#put(store, item);
      if (item.file.size <= MAX_BYTES) store.put([item.key, item.file], this.#key("file", item));
    });
    return items;
  }

  /** `file: null` lets the file go. */
  update(item, changes) {
    Object.assign(item, changes);
    if (!this.items.includes(item)) return;
    this.#write([item], (store) => {
      this.#put(store, item);
      if (!item.file) store.delete(this.#key("file", item));
    });
  }

  remove(items = this.items) {
    this.items = this.items.filter((item) => !items.includes(item));
    this.#write(items, (store, item) => ["item", "file"].forEach((part) => store.delete(this.#key(part, item))));
  }

  /** Keep giving `work` the items that have no `result` or `error`, one at a time so as not to flood the server. */
  process(work, isDue = () => true) {
    let isBusy = false;
    const next = () => isDue() && this.items.find(({ result, error }) => !result && !error);
    const run = async () => {
      if (isBusy) return;
      isBusy = true;
      for (let item; (item = next()); ) {
        const failed = ({ code, message, transient }) => ({ error: { code, message, transient } });
        this.update(item, await work(item).catch(failed));
      }
      isBusy = false;
    };
    this.addEventListener("change", run);
    run();
  }

  /** Call `draw` after changes, but not after each of a quick run: a long list takes longer to draw than a file to answer. */
  watch(draw, signal) {
    let [timer, drawnAt] = [null, -DRAW_MS];
    const run = () => {
      [timer, drawnAt] = [null, performance.now()];
      if (!signal.aborted) draw();
    };
    this.addEventListener("change", () => (timer ??= setTimeout(run, drawnAt + DRAW_MS - performance.now())), { signal });
  }

  #key(part, item) {
    return [TAB, this.name, part, item.key];
  }

  #put(store, item) {
    store.put({ ...item, file: undefined }, this.#key("item", item));
  }

  #write(items, write) {
    transact("readwrite", (store) => items.forEach((item) => write(store, item)));
    this.dispatchEvent(new Event("change"));
  }
}
