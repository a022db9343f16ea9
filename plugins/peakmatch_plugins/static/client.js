// The HTTP API, for the page and both plugins.
// A "subject" is what a question is about: `{name, file, genome}` for a Blob, or `{name, id}` for a stored set.

import { inert } from "./dom.js";
import { askForKey } from "./key-dialog.js";

const OWN_SERVER = new URL("..", import.meta.url).href;
const TIMEOUT_MS = 300_000;
const MAX_BYTES = 2 ** 28; // The server's limit. A browser would send the whole file before it read the refusal.
const UNREADABLE = "This cannot be read: it is a folder, or a file that has changed since it was chosen.";

export class Client {
  #key;
  #asking = null;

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
    this.#asking ??= askForKey(this.server, reason).then((key) => {
      this.#asking = null;
      if (key !== null) sessionStorage.setItem(`peakmatch key for ${this.server}`, key);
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

  /** GET, or POST if there is a file. A refusal throws an Error with the server's `message` and `code`. */
  async request(path, parameters, file) {
    if (file?.size > MAX_BYTES) throw new Error(`This file is over the limit of ${MAX_BYTES / 2 ** 20} MiB. Peak files may be gzipped.`);
    const key = this.key;
    const response = await fetch(this.url(path, parameters), {
      method: file ? "POST" : "GET",
      body: file,
      headers: this.headers,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(async (cause) => {
      throw new Error((await isUnreadable(file)) ? UNREADABLE : this.#unreachable(), { cause });
    });
    if (response.ok) return response;
    const reason = key ? "That API key was refused" : "This server needs an API key";
    if (response.status === 401 && (key !== this.key || (await this.changeKey(reason)))) {
      return this.request(path, parameters, file);
    }
    const problem = await response.json().catch(() => ({}));
    const message = response.status === 401 ? `${reason}.` : (problem.detail ?? `HTTP status ${response.status}.`);
    throw Object.assign(new Error(message), { code: problem.code });
  }

  #unreachable() {
    const foreign = new URL(this.server).origin !== location.origin;
    const remedy = foreign ? `, and that its PEAKMATCH_CORS_ORIGINS lists ${location.origin}` : "";
    return `No answer came from ${this.server}. Check that peakmatch is running${remedy}.`;
  }

  async json(path, parameters, file) {
    return (await this.request(path, parameters, file)).json();
  }

  async text(path, parameters, file) {
    return (await this.request(path, parameters, file)).text();
  }

  search(subject, options) {
    return this.json(...about(subject, "search", "neighbors", options));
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

  async collections() {
    return (await this.json("collections")).items;
  }

  /** Store a file and follow its job to the end, reporting each status. */
  async save({ name, file, genome }, collection, onStatus) {
    onStatus("uploading");
    const receipt = await this.json("region-sets", { name, genome, collection }, file);
    for (let pause = 100; ; pause = Math.min(2 * pause, 2000)) {
      const job = await this.json(`jobs/${receipt.job_id}`);
      if (job.status === "failed") throw new Error(job.error.message);
      if (job.status === "succeeded") return receipt;
      onStatus(job.status);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

/** `fetch` fails in the same way for a body that it cannot read as for a server that is away. */
const isUnreadable = (file) => file?.slice(0, 1).arrayBuffer().then(() => false, () => true);

const ofSet = (id, part) => `region-sets/${encodeURIComponent(id)}/${part}`;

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
