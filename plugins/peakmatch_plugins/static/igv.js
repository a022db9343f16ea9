// The igv.js plugin: `install(browser)`. It wraps parts of igv.js that are not public; see docs/plugins.md.

import { Client, peakFile } from "./client.js";
import { button, h, show, styledRoot } from "./dom.js";
import { showPanel } from "./results.js";

const FILE_FORMATS = /^(bed|bigbed|bb|(big)?narrowpeak|broadpeak)$/i;

/**
 * Add "Find similar experiments" to the menu of every feature track, present and future.
 *
 * Options: `server`, `apiKey`, `panel` (the element for the results; by default a new one below the browser)
 * and `assemblies` (peakmatch's name for a genome id that it does not know, as in `{"1kg_v37": "hg19"}`).
 */
export default function install(browser, { panel, assemblies = {}, ...connection } = {}) {
  const client = new Client(connection);
  const genome = () => assemblies[browser.genome.id] ?? browser.genome.id;
  const host = panel ?? browser.parent.insertAdjacentElement("afterend", h("div"));
  const root = styledRoot(host);
  const addTrack = async (id) => loadSet(browser, client, await client.track(id, genome()));

  function find(track) {
    const body = h("div");
    const close = button("Close", () => show(root), { class: "small" });
    show(root, h("section", { class: "panel", "aria-label": "peakmatch" }, close, body));
    close.focus();
    showPanel(body, client, subjectOf(track, genome()), addTrack);
  }

  function addMenuItem(track) {
    if (track?.type !== "annotation") return track;
    const items = track.menuItemList.bind(track);
    const item = () => ({ element: h("div", {}, "Find similar experiments"), click: () => find(track) });
    track.menuItemList = () => [...items(), "<hr/>", item()];
    return track;
  }

  browser.tracks.forEach(addMenuItem);
  const createTrack = browser.createTrack.bind(browser);
  browser.createTrack = async (config) => addMenuItem(await createTrack(authorize(config, client)));
}

/** The property is not enumerable, so igv.js leaves it, and the key, out of saved sessions. */
function authorize(config, client) {
  const headers = { get: () => client.headers, enumerable: false, configurable: true };
  return client.owns(config.url) ? Object.defineProperty(config, "headers", headers) : config;
}

export const TRACK_STYLE = { type: "annotation", displayMode: "COLLAPSED", height: 48, margin: 28, searchable: false };

/** Show a track that `Client.track` described, unless it is there already. */
export async function loadSet(browser, client, track) {
  if (!browser.tracks.some(({ config }) => config?.url === track.url)) {
    const { id, url, format, label, note } = track;
    const config = { ...TRACK_STYLE, url, format, indexed: false, color: "#0f766e", peakmatchId: id };
    await browser.loadTrack(authorize({ ...config, name: label, metadata: { Shows: note } }, client));
  }
  return track;
}

async function subjectOf(track, genome) {
  const name = track.name || "track";
  // Asking by id uses the set's real peaks, which the track may not be showing.
  if (track.config.peakmatchId) return { name, id: track.config.peakmatchId };
  return { name, genome, file: (await ownFile(track.config)) ?? (await allFeatures(track)) };
}

/** The file itself where it is within reach, so that the answer is the very one that the file gets. */
async function ownFile({ url, format, headers, withCredentials, oauthToken }) {
  if (!FILE_FORMATS.test(format)) return null;
  if (url instanceof Blob) return url;
  if (typeof url !== "string" || oauthToken || !/^https?:/.test(new URL(url, location.href).href)) return null;
  const response = await fetch(url, { headers, credentials: withCredentials ? "include" : "same-origin" });
  if (!response.ok) throw new Error(`The track's file could not be read: HTTP status ${response.status}.`);
  return response.blob();
}

/** Chromosome by chromosome, because igv.js answers for "all" with a sample. */
async function allFeatures({ browser: { genome }, featureSource }) {
  const peaks = [];
  for (const chr of genome.chromosomeNames.filter((name) => name !== "all")) {
    const whole = { chr, start: 0, end: genome.getChromosome(chr).bpLength, bpPerPixel: 1, visibilityWindow: -1 };
    for (const { start, end, signal, signalValue, score } of (await featureSource.getFeatures(whole)) ?? []) {
      peaks.push({ chrom: chr, start, end, signal: Number(signal ?? signalValue ?? score) });
    }
  }
  return peakFile(peaks);
}
