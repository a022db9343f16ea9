// The main view. Its URL names a dropped `file` or a stored `set`, the search's options, and what to explain.

import { button, failure, h, redraw, show } from "../plugins/dom.js";
import { AtlasMap } from "./atlas-map.js";
import { batchCard } from "./batch.js";
import { assemblyButtons, assemblyField, fileButton, intake, isTable, sortOut } from "./files.js";
import { Report } from "./report.js";
import { current, go } from "./route.js";

const GONE = "That file is not in this tab. Drop it again.";

export class Identify {
  #batch = h("div", { id: "batch" });
  #body = h("div");
  #atlas = h("div", { id: "atlas" });
  #shown;

  constructor(context) {
    const { models, kept, signal } = (this.context = context);
    this.files = kept.files;
    this.assembly = assemblyField(models.genomes);
    const opening = intake({
      title: ["What is this", "peak file?"],
      pitch:
        "Find its mark or factor, its cell type and its tissue, and the public experiments that it resembles. " +
        "When the evidence is weak, peakmatch says so.",
      prompt: "Drop peak files anywhere",
      hint: "Human or mouse: BED, narrowPeak, broadPeak, bigBed or a caller's table. The server stores nothing unless you save it.",
      controls: [
        fileButton("Choose files", (files) => this.addFiles(files), { class: "primary" }),
        button("Try an example", () => this.#addExample().catch((error) => show(this.#body, failure(error)))),
        this.assembly,
      ],
    });
    this.element = h("div", { class: "stack" }, h("div", { class: "welcome" }, opening, this.#atlas), this.#batch, this.#body);
    this.files.watch(() => this.#showBatch(), signal);
    signal.addEventListener("abort", () => this.#shown?.leaving.abort());
  }

  async addFiles(files) {
    const { sheets, peaks } = await sortOut(this.context.client, files);
    if (sheets.length) return this.#check(files);
    if (!peaks.length) return show(this.#body, failure(new Error("There is no peak file in that folder.")));
    this.#open(peaks.map((file) => ({ ...file, genome: this.assembly.lastChild.value })));
  }

  async #addExample() {
    this.#open([{ name: "Synthetic example (K562 H3K4me3)", file: await this.context.client.blob("example") }]);
  }

  #open(files) {
    go("identify", { file: this.files.add(files)[0].key });
  }

  #check(files, sheet) {
    const { run } = this.context.kept;
    run.remove();
    run.add(files);
    go("check", { sheet });
  }

  update(params) {
    const item = this.files.find(params.file);
    const subject = params.set ? { id: params.set } : item && { name: this.files.title(item), file: item.file, genome: item.genome };
    this.element.classList.toggle("working", Boolean(subject) || this.files.items.length > 0);
    this.#showBatch();
    const key = subject && (params.set ?? params.file);
    if (key !== this.#shown?.key) {
      this.#shown?.leaving.abort();
      this.#shown = subject && this.#report(key, subject, item);
    }
    if (!subject) return this.#showWelcome(params.file);
    if (!this.#shown.report.element.isConnected) show(this.#body, this.#shown.report.element);
    return this.#shown.report.update(params);
  }

  #report(key, subject, item) {
    const leaving = new AbortController();
    const onResult = ({ neighbors, ...result }, { labels_from }) => item && !item.result && !labels_from && this.files.update(item, { result, error: null });
    const remedies = (error) => this.#remedies(error, item);
    const host = { onResult, remedies, tools: item && this.#enrichButton(item) };
    return { key, leaving, report: new Report({ ...this.context, signal: leaving.signal }, subject, host) };
  }

  #enrichButton(item) {
    const { name, file } = item;
    const open = () => go("enrich", { list: this.context.kept.lists.add([{ name, file }])[0].key, genome: item.genome });
    return button("Enrichment", open, { class: "small", title: "Test it as a list of regions" });
  }

  #remedies(error, item) {
    const { file, set, ...options } = current().params;
    const again = (changes) => {
      if (item) this.files.update(item, { ...changes, result: null, error: null });
      this.#shown.key = null;
      go("identify", { file, set }, { replace: true });
    };
    const hasOptions = Object.values(options).some(({ length }) => length);
    const checkAsSheet = () => this.#check(this.files.items.map(({ name, file }) => ({ name, file })), item.name);
    return [
      item && assemblyButtons(error, this.context.models.genomes, item.genome, (genome) => again({ genome })),
      (error.transient || hasOptions) && button(hasOptions ? "Try without filters" : "Try again", () => again(), { class: "small" }),
      item && error.code === "genome_undetermined" && this.#enrichButton(item),
      item && isTable(item) && button("Check it as a sample sheet", checkAsSheet, { class: "small" }),
    ];
  }

  #showWelcome(missing) {
    show(this.#body, missing && failure(new Error(GONE)));
    if (this.#atlas.firstChild || this.files.items.length) return;
    const map = new AtlasMap(Object.keys(this.context.models.labels));
    show(this.#atlas, map.element);
    map.load(this.context.client.json("map"));
  }

  #showBatch() {
    const { file } = current().params;
    const remove = (items) => {
      this.files.remove(items);
      if (!this.files.find(file) && !current().params.set) go("identify", { file: this.files.items[0]?.key }, { replace: true });
    };
    const isNeeded = this.files.items.some(({ key }) => key !== file);
    redraw(this.#batch, isNeeded && batchCard(this.files, file, remove));
  }
}
