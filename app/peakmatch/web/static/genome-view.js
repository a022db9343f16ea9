// igv.js, with a file above its nearest neighbours, or with the experiments at a locus.

import { card, failure, h, inert, muted, show, waiting } from "../plugins/dom.js";
import { loadSet, TRACK_STYLE } from "../plugins/igv.js";
import { figureButtons } from "./figures.js";

const NEIGHBORS = 5;
const WINDOW = 250_000;
const FLANK = 10_000;
const NOTE =
  "Tracks marked “model's regions” show the few-kilobase regions of the model that an experiment covers, " +
  "not its original peaks. Type a gene or a position to move.";
const IGV_LOOK = `
  .igv-track-label { max-width: 90%; padding: 0 2px; border: 0; font: 600 12.5px/1.4 Inter, Arial, sans-serif; }
  .igv-navbar { border-color: var(--line); border-radius: 8px; background: var(--wash); }
  .igv-track-drag-column, .igv-scrollbar-column { opacity: 0.3; }`;

const textTrack = (text, name, look) => ({ ...TRACK_STYLE, url: new File([text], "track"), format: "bed", name, ...look });

export class GenomeView {
  #host = h("div", { class: "igv" });
  #status = h("div", {}, waiting("Opening the genome browser…"));
  #pinned = new Set();
  #signal;
  /** Changes are made one after another, because igv.js cannot remove a track that is still loading. */
  #ready;

  /** It shows a `subject` that was read as `input`, or else a `locus`, until `signal` aborts. */
  constructor(client, { subject, input, genome = input.genome, locus }, signal) {
    Object.assign(this, { client, genome });
    this.#signal = signal;
    const save = figureButtons("Genome view", () => this.#change((browser) => browser.toSVG()), this.#status);
    this.element = card("genome", "On the genome", save, muted(NOTE), this.#status, h("div", { class: "wide" }, this.#host));
    this.#ready = this.#open(subject, input, locus);
    this.#ready.then(() => show(this.#status), (error) => show(this.#status, failure(error)));
    signal.addEventListener("abort", () => this.#close());
  }

  async #open(subject, input, locus) {
    const [{ default: igv }, sizes, genes, bed, own] = await Promise.all([
      import("./vendor/igv-3.8.10.esm.min.js"),
      this.client.chromosomeSizes(this.genome),
      this.client.text(`genomes/${encodeURIComponent(this.genome)}/genes.bed`),
      subject && this.client.bed(subject),
      subject?.id ? this.client.track(subject.id) : subject && { label: inert(subject.name), format: input.has_signal ? "narrowPeak" : "bed" },
    ]);
    this.#signal.throwIfAborted();
    const browser = await igv.createBrowser(this.#host, {
      // These three would reach for igv.org, or let a link choose what is loaded.
      loadDefaultGenomes: false,
      search: false,
      queryParametersSupported: false,
      showIdeogram: false,
      showSequence: false,
      showCursorTrackingGuideButton: false,
      showCenterGuideButton: false,
      reference: { id: this.genome, format: "chromsizes", url: new File([sizes], "chrom.sizes") },
      locus: locus ? flanked(locus) : busyLocus(bed),
      tracks: [
        ...(own ? [textTrack(bed, own.label, { format: own.format, color: "#c2410c" })] : []),
        textTrack(genes, "Genes", { color: "#566770", height: 64, searchable: true, order: 1e9 }),
      ],
    });
    this.#host.shadowRoot.adoptedStyleSheets.push(await new CSSStyleSheet().replace(IGV_LOOK));
    return { igv, browser };
  }

  #change(work) {
    const ready = this.#ready;
    const done = ready.then(({ browser }) => !this.#signal.aborted && work(browser));
    this.#ready = done.then(() => ready, () => ready);
    this.#ready.catch(() => {}); // A failure to open is already on show.
    return done;
  }

  #attempt(work) {
    this.#change(work).catch((error) => show(this.#status, failure(error)));
  }

  /** Replace the neighbours on show, apart from those that the user added. */
  showNeighbors(neighbors) {
    const ids = neighbors.slice(0, NEIGHBORS).map(({ id }) => id);
    this.#attempt(async (browser) => {
      const tracks = await Promise.all(ids.map((id) => this.client.track(id, this.genome)));
      removeTracks(browser, ({ peakmatchId }) => peakmatchId && !this.#pinned.has(peakmatchId));
      for (const track of tracks) if (!this.#signal.aborted) await loadSet(browser, this.client, track);
    });
  }

  /** Replace the track of an explanation's regions. */
  showDriving(regions) {
    const bed = regions.map(({ chrom, start, end }) => `${chrom}\t${start}\t${end}\n`).join("");
    this.#attempt(async (browser) => {
      removeTracks(browser, ({ isDriving }) => isDriving);
      if (bed) await browser.loadTrack(textTrack(bed, "Driving regions", { color: "#7c5cd6", isDriving: true, order: -1 }));
    });
  }

  /** `place` is a gene's symbol, or a region such as `chr1:101-200`. */
  moveTo(place) {
    this.element.scrollIntoView({ block: "nearest" });
    this.#attempt((browser) => browser.search(flanked(place)));
  }

  pin(id) {
    this.#pinned.add(id);
    return this.#change(async (browser) => loadSet(browser, this.client, await this.client.track(id, this.genome)));
  }

  /** igv.js loops for minutes if it is laid out with no width, so it finishes its work out of sight. */
  #close() {
    this.#host.classList.add("leaving");
    document.body.append(this.#host);
    const remove = () => this.#host.remove();
    this.#ready.then(({ igv, browser }) => igv.removeBrowser(browser)).then(remove, remove);
  }
}

const flanked = (place) => place.replace(/:(\d+)-(\d+)$/, (_, start, end) => `:${Math.max(1, start - FLANK)}-${Number(end) + FLANK}`);

function removeTracks(browser, test) {
  for (const track of browser.findTracks(({ config }) => config && test(config))) browser.removeTrack(track);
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
