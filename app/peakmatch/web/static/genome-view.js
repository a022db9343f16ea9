// igv.js, with the query above its nearest neighbours.

import { failure, h, inert, show, waiting } from "../plugins/dom.js";
import { loadSet, TRACK_STYLE } from "../plugins/igv.js";

const NEIGHBORS = 5;
const WINDOW = 250_000;
const NOTE =
  "Tracks marked “model's regions” show the few-kilobase regions of the model that an experiment covers, " +
  "not its original peaks. Type a gene or a position to move.";
const IGV_LOOK = `
  .igv-track-label { max-width: 90%; padding: 0 2px; border: 0; font: 600 12.5px/1.4 Inter, Arial, sans-serif; }
  .igv-navbar { border-color: var(--line); border-radius: 8px; background: var(--wash); }
  .igv-track-drag-column, .igv-scrollbar-column { opacity: 0.3; }`;

export class GenomeView {
  #host = h("div", { class: "igv" });
  #status = h("div", {}, waiting("Opening the genome browser…"));
  #pinned = new Set();
  #closed = false;
  /** Changes are made one after another, because igv.js cannot remove a track that is still loading. */
  #ready;
  element = h(
    "section",
    { class: "card genome" },
    h("header", {}, h("h3", {}, "On the genome"), h("p", { class: "muted" }, NOTE)),
    this.#status,
    this.#host,
  );

  constructor(client, subject, { input }) {
    this.client = client;
    this.genome = input.genome;
    this.#ready = this.#open(subject, input);
    this.#ready.then(() => show(this.#status), (error) => show(this.#status, failure(error)));
  }

  async #open(subject, { genome, has_signal }) {
    const [{ default: igv }, sizes, genes, bed, own] = await Promise.all([
      import("./vendor/igv-3.8.10.esm.min.js"),
      this.client.chromosomeSizes(genome),
      this.client.text(`genomes/${encodeURIComponent(genome)}/genes.bed`),
      this.client.bed(subject),
      subject.id ? this.client.track(subject.id) : { label: inert(subject.name), format: has_signal ? "narrowPeak" : "bed" },
    ]);
    const geneLook = { name: "Genes", color: "#566770", height: 64, searchable: true, order: 1e9 };
    const browser = await igv.createBrowser(this.#host, {
      // These three would reach for igv.org, or let a link choose what is loaded.
      loadDefaultGenomes: false,
      search: false,
      queryParametersSupported: false,
      showIdeogram: false,
      showSequence: false,
      showCursorTrackingGuideButton: false,
      showCenterGuideButton: false,
      reference: { id: genome, format: "chromsizes", url: new File([sizes], "chrom.sizes") },
      locus: busyLocus(bed),
      tracks: [
        { ...TRACK_STYLE, url: new File([bed], "peaks"), name: own.label, format: own.format, color: "#c2410c" },
        { ...TRACK_STYLE, url: new File([genes], "genes"), format: "bed", ...geneLook },
      ],
    });
    this.#host.shadowRoot.adoptedStyleSheets.push(await new CSSStyleSheet().replace(IGV_LOOK));
    return { igv, browser };
  }

  #change(work) {
    const ready = this.#ready;
    const done = ready.then(({ browser }) => !this.#closed && work(browser));
    this.#ready = done.then(() => ready, () => ready);
    this.#ready.catch(() => {}); // A failure to open is already on show.
    return done;
  }

  /** Replace the neighbours on show, apart from those that the user added. */
  showNeighbors(neighbors) {
    const ids = neighbors.slice(0, NEIGHBORS).map(({ id }) => id);
    this.#change(async (browser) => {
      const tracks = await Promise.all(ids.map((id) => this.client.track(id, this.genome)));
      for (const track of browser.findTracks(({ config }) => config?.peakmatchId && !this.#pinned.has(config.peakmatchId))) {
        browser.removeTrack(track);
      }
      for (const track of tracks) if (!this.#closed) await loadSet(browser, this.client, track);
    }).catch((error) => show(this.#status, failure(error)));
  }

  pin(id) {
    this.#pinned.add(id);
    return this.#change(async (browser) => loadSet(browser, this.client, await this.client.track(id, this.genome)));
  }

  close() {
    this.#closed = true;
    this.element.hidden = true;
    const remove = () => this.element.remove();
    this.#ready.then(({ igv, browser }) => igv.removeBrowser(browser)).then(remove, remove);
  }
}

/** A window rich in peaks. The very richest are often artefacts. */
function busyLocus(bed) {
  const counts = new Map();
  for (const [, chromosome, start] of bed.matchAll(/^(\S+)\t(\d+)/gm)) {
    const from = start - (start % WINDOW);
    const locus = `${chromosome}:${from + 1}-${from + WINDOW}`;
    counts.set(locus, (counts.get(locus) ?? 0) + 1);
  }
  const ranked = [...counts].sort((a, b) => b[1] - a[1]);
  return ranked[Math.floor(ranked.length / 100)][0];
}
