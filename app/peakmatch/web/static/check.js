// Checking a run. The URL names the `sheet` among the dropped files, or the job of a collection's `audit`.

import { button, counted, failure, field, h, muted, notices, redraw, row, select, show, showLatest, waiting } from "../plugins/dom.js";
import { assemblyField, fileButton, intake, isTable, plan, sortOut } from "./files.js";
import { change, current, go } from "./route.js";
import { verdicts } from "./verdicts.js";

const NO_SHEET = new Blob(["file\nnone\n"]); // Its plan lists every peak file as unused.

export class Check {
  #controls = h("div");
  #body = h("div", { class: "stack results" });

  constructor({ client, models, kept, signal }) {
    Object.assign(this, { client, models, signal, run: kept.run });
    const add = (files) => this.addFiles(files);
    const opening = intake({
      title: ["Are my samples", "what they say?"],
      pitch: "Compare each file with its row in the sample sheet, and find swaps, duplicates, mixtures and failed experiments.",
      prompt: "Drop a sample sheet with its peak files, or a results folder",
      hint: "A sheet with a column of files, or that of nf-core or DiffBind. Files may be added in several goes.",
      controls: [fileButton("Choose files", add, { class: "primary" }), fileButton("Choose a folder", add, { folder: true })],
    });
    this.element = h("div", { class: "stack" }, opening, this.#controls, this.#body);
  }

  /** A file of a name that is there already takes its place. */
  addFiles(files) {
    const names = new Set(files.map(({ name }) => name));
    this.run.remove(this.run.items.filter(({ name }) => names.has(name)));
    this.run.add(files);
    const { genome, collection } = current().params;
    go("check", { genome, collection });
  }

  update({ audit, ...params }) {
    const hasWork = Boolean(audit) || this.run.items.length > 0;
    this.element.classList.toggle("working", hasWork);
    if (audit || !hasWork) show(this.#controls);
    const say = (text) => show(this.#body, waiting(text));
    const refusal = (error) => [failure(error), error.transient && row(button("Try again", () => change({})))];
    const work = async (isLatest) => {
      if (!audit) return hasWork && this.#check(params, () => isLatest() && !this.signal.aborted, say);
      say("Auditing the collection…");
      return verdicts(this.client, await this.client.follow(audit), { audit });
    };
    return showLatest(this.#body, work, refusal);
  }

  async #check({ sheet: named, genome, collection }, isWanted, say) {
    const { items } = this.run;
    const { sheets, peaks } = await sortOut(this.client, items, { needsSheet: true });
    const collections = await this.client.collections();
    const sheet = named ? items.find(({ name }) => name === named) : sheets[0];
    if (!isWanted()) return;
    redraw(this.#controls, this.#form(sheet, { genome, collection }, collections));
    if (sheet && items.length === 1) return h("p", { class: "notice" }, `Now drop the peak files of ${sheet.name}, or their folder.`);
    const { files, controls, unused } = await (sheet ? plan(this.client, sheet.file, items) : this.#planWithoutSheet(peaks));
    if (!sheet && !files.length) return h("p", { class: "notice" }, "There is no peak file here yet. Drop some, or their folder.");
    const evidence = [];
    for (const planned of files) {
      if (!isWanted()) return;
      say(`Checking ${evidence.length + 1} of ${counted(files.length, "file")}…`);
      evidence.push(planned.refusal ?? (await this.#checkFile(planned, { genome: planned.genome ?? genome, collection })));
    }
    const result = await this.client.json("check", {}, new Blob(evidence.map((file) => `${JSON.stringify(file)}\n`)));
    const left = [
      controls.length > 0 && `Controls, which need no peak file: ${controls.join(", ")}.`,
      unused.length > 0 && `In no row of the sheet: ${unused.join(", ")}.`,
    ];
    const warning = notices(sheet ? [] : ["There is no sample sheet, so no label is checked. Drop one to add it."]);
    return [warning, verdicts(this.client, result, { sheet: sheet?.name, genome, collection }), left.filter(Boolean).map((text) => muted(text))];
  }

  async #planWithoutSheet(peaks) {
    const { unused } = await plan(this.client, NO_SHEET, peaks);
    const paths = [...unused, ...peaks.filter(({ lists }) => lists === "peaks").map(({ name }) => name)];
    return { files: paths.map((path) => ({ path, labels: {} })), controls: [], unused: [] };
  }

  /** The answer is kept with the file, so that a reload or one more file does not send them all again. */
  async #checkFile({ path, sample, labels }, more) {
    const item = this.run.items.find(({ name }) => name === path);
    const label = Object.entries(labels).map(([key, value]) => `${key.replace(/[\\=]/g, "\\$&")}=${value}`);
    const options = { name: path.slice(-255), label, ...more };
    const asked = JSON.stringify([this.models.version, options]);
    if (item.asked === asked && !more.collection) return item.evidence;
    const evidence = await this.client.json("check/file", options, item.file).catch((error) => {
      if (error.transient) throw error;
      const { code = "unreadable_file", message } = error;
      return { file: options.name, sample, verdict: "unsure", reason: message, error: { code, message } };
    });
    if (!evidence.error && !more.collection) this.run.update(item, { asked, evidence });
    return evidence;
  }

  #form(sheet, { genome, collection }, collections) {
    const tables = this.run.items.filter(isTable).map(({ name }) => [name, name]);
    const stored = collections.filter(({ id, region_sets }) => id !== "reference" && region_sets > 0).map(({ id, title }) => [id, title]);
    const clear = () => {
      this.run.remove();
      go("check", {}, { replace: true });
    };
    return h(
      "form",
      { class: "card filters", "aria-label": "Options", onchange: ({ target }) => change({ [target.name]: target.value }) },
      field("Sample sheet", select([["/", "None"], ...tables], { name: "sheet" }, sheet?.name)),
      assemblyField(this.models.genomes, genome),
      stored.length > 0 && field("Also judge by", select([["", "No collection"], ...stored], { name: "collection" }, collection)),
      row(button(`Clear the ${counted(this.run.items.length, "file")}`, clear, { class: "small" })),
    );
  }
}
