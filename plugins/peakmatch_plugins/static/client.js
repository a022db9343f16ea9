// The HTTP API, for the page and both plugins.
// A "subject" is what a question is about: `{name, file, genome}` for a Blob, or `{name, id}` for a stored set.

import { inert } from "./dom.js";
import { askForKey } from "./key-dialog.js";
import { refusal } from "./messages.js";

const OWN_SERVER = new URL("..", import.meta.url).href;
const TIMEOUT_MS = 300_000;
const RETRIES = 12; // About a minute, which covers a restart.
export const MAX_BYTES = 2 ** 28; // The server's limit. A browser would send the whole file before it read the refusal.
const UNREADABLE = "This cannot be read: it is a folder, or a file that has changed since it was chosen.";

export class Client {
  #key;
  #asking = null;
  #changing;
  #answered = false;
  #models;
  /** Hears that what is on show may be another owner's. Refused requests are sent again once it resolves. */
  onKeyChange = () => {};

  /** `server` defaults to the one that served this module. */
  constructor({ server, apiKey } = {}) {
    this.server = new URL(server || OWN_SERVER, location.href).href.replace(/\/*$/, "/");
    this.#key = apiKey;
  }

  /** Kept by server, so that a changed configuration cannot send one server's key to another. */
  get key() {
    return sessionStorage.getItem(`peakmatch key for ${this.server}`) || this.#key;
  }

  get headers() {
    return this.key ? { Authorization: `Bearer ${this.key}` } : {};
  }

  /** Whether a key was given. Requests that are refused together share one question. */
  changeKey(reason) {
    this.#asking ??= askForKey(this.server, reason).then(async (key) => {
      const isChange = key !== null && key !== (this.key ?? "") && (this.key || this.#answered);
      if (key !== null) sessionStorage.setItem(`peakmatch key for ${this.server}`, key);
      if (isChange) await (this.#changing = this.onKeyChange());
      this.#asking = null;
      return key !== null;
    });
    return this.#asking;
  }

  /** Whether the key may be sent to this URL. */
  owns(url) {
    return typeof url === "string" && URL.canParse(url) && new URL(url).href.startsWith(`${this.server}v1/`);
  }

  url(path, parameters = {}) {
    const url = new URL(`v1/${path}`, this.server);
    for (const [name, values] of Object.entries(parameters)) {
      for (const value of [values].flat().filter(Boolean)) url.searchParams.append(name, value);
    }
    return url.href;
  }

  /**
   * `body` is a file, a form or an object to send as JSON. A refusal throws an Error with the server's `message`
   * and `code`; it is `transient` if the same request may fare better later.
   */
  async request(path, parameters, body, method = body ? "POST" : "GET") {
    if (body?.size > MAX_BYTES) throw new Error(`This file is over the limit of ${MAX_BYTES / 2 ** 20} MiB. Peak files may be gzipped.`);
    await this.#changing;
    const [key, isJson] = [this.key, body?.constructor === Object];
    const response = await fetch(this.url(path, parameters), {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: { ...this.headers, ...(isJson && { "Content-Type": "application/json" }) },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(async (cause) => {
      if (await isUnreadable(body)) throw new Error(UNREADABLE, { cause });
      throw Object.assign(new Error(this.#unreachable(), { cause }), { transient: true });
    });
    this.#answered ||= response.ok;
    if (response.ok) return response;
    const reason = key ? "That API key was refused" : "This server needs an API key";
    if (response.status === 401 && (key !== this.key || (await this.changeKey(reason)))) {
      return this.request(path, parameters, body, method);
    }
    const { code, detail } = await response.json().catch(() => ({}));
    const message = response.status === 401 ? `${reason}.` : (detail ?? `HTTP status ${response.status}.`);
    throw Object.assign(refusal({ code, message }), { transient: [408, 429, 502, 503, 504].includes(response.status) });
  }

  #unreachable() {
    const foreign = new URL(this.server).origin !== location.origin;
    const remedy = foreign ? `, and that its PEAKMATCH_CORS_ORIGINS lists ${location.origin}` : "";
    return `No answer came from ${this.server}. Check that peakmatch is running${remedy}.`;
  }

  async json(...request) {
    return (await this.request(...request)).json();
  }

  async text(...request) {
    return (await this.request(...request)).text();
  }

  async blob(...request) {
    return (await this.request(...request)).blob();
  }

  /** What the bundle covers. */
  async models() {
    return (this.#models ??= await this.json("models"));
  }

  search(subject, options) {
    return this.json(...about(subject, "search", "neighbors", options));
  }

  predict(subject) {
    return this.json(...about(subject, "predict", "predictions"));
  }

  /** `ending` is "" for JSON, ".bed" or ".html". */
  explanation(subject, question, ending = "") {
    return this.request(...about(subject, `explain${ending}`, `explanation${ending}`, question));
  }

  map(subject, options) {
    return this.json(...about(subject, "map", "map", options));
  }

  /** The subject as BED text, on its own assembly. */
  bed(subject) {
    return this.text(...about(subject, "track", "track.bed"));
  }

  /** A set's track on `genome`: what it shows, a `label` that is safe in HTML, and the `url` of its BED file. */
  async track(id, genome) {
    const track = await this.json(ofSet(id, "track"), { genome });
    const label = inert(track.shows === "peaks" ? track.name : `${track.name} (model's regions)`);
    return { ...track, label, url: this.url(ofSet(id, "track.bed"), { genome }) };
  }

  chromosomeSizes(genome) {
    return this.text(`genomes/${encodeURIComponent(genome)}/chrom.sizes`);
  }

  /** Each has a `title`, which names the owner where the name alone would not tell it from another. */
  async collections() {
    const { items } = await this.json("collections");
    const named = Map.groupBy(items, ({ name }) => name.toLowerCase());
    const title = ({ name, owner }) => (named.get(name.toLowerCase()).length > 1 ? `${name} (${owner})` : name);
    return items.map((collection) => ({ ...collection, title: title(collection) }));
  }

  /** Store a file and follow its job, reporting each status. Resolves to the receipt, with the set as it was read. */
  async save({ name, file, genome }, collection, onStatus) {
    onStatus("uploading");
    const receipt = await patiently(() => this.json("region-sets", { name, genome, collection, eager: true }, file), onStatus);
    await this.follow(receipt.job_id, onStatus);
    return { ...receipt, ...(await patiently(() => this.json(setPath(receipt.id)), onStatus)) };
  }

  /** A job's result. */
  async follow(id, onStatus = () => {}) {
    for (let wait = 100; ; wait = Math.min(2 * wait, 2000)) {
      const job = await patiently(() => this.json(`jobs/${encodeURIComponent(id)}`), onStatus);
      if (job.status === "failed") throw refusal(job.error);
      if (job.status === "succeeded") return job.result;
      onStatus(job.status);
      await pause(wait);
    }
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function patiently(ask, onStatus) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await ask();
    } catch (error) {
      if (!error.transient || attempt === RETRIES) throw error;
      onStatus("waiting for the server");
      await pause(Math.min(250 * 2 ** attempt, 8000));
    }
  }
}

/** `fetch` fails in the same way for a body that it cannot read as for a server that is away. */
const isUnreadable = (body) => body?.slice?.(0, 1).arrayBuffer().then(() => false, () => true);

export const setPath = (id) => `region-sets/${encodeURIComponent(id)}`;

const ofSet = (id, part) => `${setPath(id)}/${part}`;

function about({ id, name, file, genome }, fileRoute, setRoute, options) {
  return id ? [ofSet(id, setRoute), options] : [fileRoute, { name, genome, ...options }, file];
}

/** A peak file of `{chrom, start, end, signal}` objects, for a track that has no file of its own to send. */
export function peakFile(peaks) {
  const hasSignal = peaks.some(({ signal }) => Number.isFinite(signal));
  const lines = peaks.map(({ chrom, start, end, signal }) => {
    return `${chrom}\t${start}\t${end}${hasSignal ? `\t${Number.isFinite(signal) ? signal : 0}` : ""}\n`;
  });
  return new Blob([`#chrom\tchromStart\tchromEnd${hasSignal ? "\tsignalValue" : ""}\n`, lines.join("")]);
}
