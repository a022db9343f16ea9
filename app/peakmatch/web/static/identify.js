// The main view: files come in, and each gets its results, its place on the map and a genome browser.

import { button, counted, failure, h, show, table, waiting } from "../plugins/dom.js";
import { percent } from "../plugins/predictions.js";
import { showResults } from "../plugins/results.js";
import { downloadPredictions } from "../plugins/tsv.js";
import { AtlasMap } from "./atlas-map.js";
import { offerGenomes, pickFiles } from "./file-controls.js";
import { GenomeView } from "./genome-view.js";

const byId = (id) => document.getElementById(id);

export class Identify {
  /** `{subject}`, and later its `result` or its `error`. */
  #entries = [];
  #shown = null;
  #queue = Promise.resolve();
  #genomeView = null;
  genomes = [];

  constructor(client) {
    this.client = client;
    const complain = (error) => show(byId("trouble"), failure(error));
    pickFiles(byId("choose"), (files) => this.addFiles(files));
    byId("example").onclick = () => this.#addExample().catch(complain);
    this.#welcome().catch(complain);
  }

  async #welcome() {
    const { genomes, labels } = await this.client.json("models");
    this.genomes = genomes;
    offerGenomes(byId("genome"), genomes);
    const map = new AtlasMap(Object.keys(labels));
    show(byId("atlas"), map.element);
    map.load(this.client.json("map"));
  }

  async #addExample() {
    const file = new Blob([await this.client.text("example")]);
    this.add([{ name: "Synthetic example (K562 H3K4me3)", file }]);
  }

  addFiles(files) {
    this.add(files.map((file) => ({ name: file.name, file, genome: byId("genome").value })));
  }

  /** Search one at a time, so that a hundred files do not flood the server. The first is shown. */
  add(subjects) {
    if (!subjects.length) return;
    const entries = subjects.map((subject) => ({ subject }));
    this.#entries.push(...entries);
    document.body.classList.add("working");
    show(byId("trouble"));
    this.#start(entries);
  }

  #start(entries) {
    for (const entry of entries) this.#queue = this.#queue.then(() => this.#search(entry));
    this.#open(entries[0]);
  }

  #refusal(entry) {
    const readAs = (genome) => this.#start([Object.assign(entry, { subject: { ...entry.subject, genome }, error: null })]);
    const genomes = ["genome_undetermined", "genome_mismatch"].includes(entry.error.code) ? this.genomes : [];
    const retries = genomes.map((genome) => button(`Read as ${genome}`, () => readAs(genome)));
    const content = [h("h2", {}, entry.subject.name), failure(entry.error)];
    return h("div", { class: "card refusal" }, content, retries.length > 0 && h("div", { class: "row" }, retries));
  }

  async #search(entry) {
    try {
      entry.result = await this.client.search(entry.subject);
    } catch (error) {
      entry.error = error;
    }
    if (entry === this.#shown) this.#showResult(entry);
    entry.row?.replaceWith(this.#row(entry));
  }

  #open(entry) {
    this.#shown = entry;
    this.#showBatch();
    this.#showResult(entry);
    byId("result").focus({ preventScroll: true });
  }

  #showResult(entry) {
    const { subject, result, error } = entry;
    this.#genomeView?.close();
    this.#genomeView = null;
    const root = h("div");
    show(byId("result"), root);
    if (error) return show(root, this.#refusal(entry));
    if (!result) return show(root, waiting(`Reading ${subject.name}…`));
    const map = new AtlasMap(Object.keys(result.predictions));
    const genomeView = (this.#genomeView = new GenomeView(this.client, subject, result));
    show(byId("genome-view"), genomeView.element);
    const places = {};
    const onResult = ({ neighbors }, { by = "experiment", model = result.model }) => {
      map.load((places[[by, model]] ??= this.client.map(subject, { by, model })), neighbors, result.predictions);
      genomeView.showNeighbors(neighbors);
    };
    const addTrack = (id) => genomeView.pin(id);
    return showResults(root, this.client, subject, { result, aside: map.element, onResult, addTrack });
  }

  #showBatch() {
    const download = () => {
      const finished = this.#entries.filter(({ result, error }) => result ?? error);
      downloadPredictions(finished.map(({ subject, result, error }) => result ?? { file: subject.name, error }));
    };
    byId("batch").hidden = this.#entries.length < 2;
    show(
      byId("batch"),
      h("header", {}, h("h3", {}, counted(this.#entries.length, "file")), button("All predictions TSV", download, { class: "small" })),
      table("Files", ["File", "Read", "Predictions"], this.#entries.map((entry) => this.#row(entry))),
    );
  }

  #row(entry) {
    const { subject, result, error } = entry;
    const name = h("th", { scope: "row" }, button(subject.name, () => this.#open(entry), { class: "link" }));
    const state = h("td", { colspan: 2, class: `state ${error ? "failed" : "pending"}` }, error?.message ?? "waiting…");
    entry.row = h("tr", { "aria-current": entry === this.#shown && "true" }, name, result ? summary(result) : state);
    return entry.row;
  }
}

function summary({ input, predictions }) {
  const tags = Object.entries(predictions).map(([kind, { label, probability, confident }]) => {
    const text = confident ? `${label} ${percent(probability)}` : `${label}? Not sure`;
    return h("span", { class: `tag ${confident ? "sure" : "unsure"}` }, text);
  });
  const warnings = input.warnings.length ? `, ${counted(input.warnings.length, "warning")}` : "";
  return [h("td", {}, `${input.genome}, ${counted(input.regions, "peak")}${warnings}`), h("td", {}, tags)];
}
