// The results view of the page and of both plugins.

import { button, card, failure, field, h, redraw, row, select, show, showLatest, waiting } from "./dom.js";
import { neighborFilters, neighborTable, searchOptions } from "./neighbors.js";
import { inputReport, predictionCards } from "./predictions.js";
import { saveForm } from "./saving.js";
import { predictionRows, tsvButton } from "./tsv.js";

export class Results {
  element = h("div", {}, waiting("Reading the peaks and searching…"));
  #slots = Object.fromEntries(["tools", "answer", "download", "filters"].map((name) => [name, h("div", { class: name })]));
  #listing = h("div", { class: "listing" });
  #last;

  /**
   * `subject` may be a promise. `host.addTrack(id)` shows a neighbour in the host's genome browser. The rest is optional:
   * `host.choose(options)` takes the user's choices in place of `search`, `host.onResult(result, options)` hears of
   * each answer, `host.onWhy(question)` explains, `host.refusal(error)` draws one, `host.tools` join the
   * heading, and `host.aside` goes beside the table.
   */
  constructor(client, subject, host) {
    Object.assign(this, { client, subject });
    this.host = { choose: (options) => this.search(options), refusal: failure, ...host };
  }

  search(chosen = {}) {
    const options = searchOptions(chosen);
    return this.#last ? this.#searchAgain(options) : this.#searchFirst(options);
  }

  #searchFirst(options) {
    const work = async (isLatest) => {
      const subject = await this.subject;
      const result = await this.client.search(subject, options);
      [{ species: this.species }, this.collections] = await Promise.all([this.client.models(), this.client.collections()]);
      if (!isLatest()) return;
      show(this.#listing, this.#take(result, options));
      const { tools, answer, download, filters } = this.#slots;
      const [form, status] = subject.file ? saveForm(this.client, subject, this.collections) : [];
      const neighbors = card("neighbors", "Similar experiments", download, filters, this.#listing);
      return h(
        "article",
        { class: "results" },
        h("header", {}, h("h2", {}, result.file), row(form, tools)),
        [status, answer, h("div", { class: this.host.aside && "beside" }, neighbors, this.host.aside)],
      );
    };
    return showLatest(this.element, work, this.host.refusal);
  }

  #searchAgain(options) {
    show(this.#slots.download);
    this.#showFilters(options);
    return showLatest(this.#listing, async (isLatest) => {
      const result = await this.client.search(await this.subject, options);
      return isLatest() && this.#take(result, options);
    });
  }

  #showFilters(options) {
    const { species, collections, host } = this;
    redraw(this.#slots.filters, neighborFilters({ species, collections, result: this.#last, options }, host.choose));
  }

  /** Show an answer, and return its table. */
  #take(result, options) {
    const { file, bundle, input, neighbors } = (this.#last = result);
    const { tools, answer, download } = this.#slots;
    const { onWhy, onResult, addTrack } = this.host;
    const predictions = tsvButton("Predictions", predictionRows(result), { labels_from: options.labels_from });
    const rows = neighbors.map((neighbor, at) => ({ file, bundle, genome: input.genome, rank: at + 1, ...neighbor }));
    redraw(tools, row(this.#labelSource(options), predictions, this.host.tools));
    redraw(answer, inputReport(result), predictionCards(result, onWhy && ((label) => onWhy({ label }))));
    show(download, tsvButton("Neighbours", rows, { ...options, model: result.model }));
    this.#showFilters(options);
    onResult?.(result, options);
    const kinds = Object.keys(Object.values(this.species)[0].labels);
    return neighborTable(neighbors, kinds, { addTrack, onWhy: onWhy && ((neighbor) => onWhy({ neighbor })) });
  }

  #labelSource(options) {
    const fitted = this.collections.filter(({ head }) => head?.fitted).map(({ id, title }) => [id, title]);
    const onchange = ({ target }) => this.host.choose({ ...options, labels_from: target.value });
    return fitted.length > 0 && field("Labels from", select([["", "The atlas"], ...fitted], { onchange }, options.labels_from));
  }
}

/** A plugin's panel: the results, which are asked for again under another key. */
export function showPanel(root, client, subject, addTrack) {
  const search = () => {
    const results = new Results(client, subject, { addTrack });
    show(root, results.element, h("footer", {}, button("API key", changeKey, { class: "small" })));
    results.search();
  };
  const changeKey = async () => {
    const hadKey = Boolean(client.key);
    if ((await client.changeKey("Change the API key")) && !hadKey) search();
  };
  client.onKeyChange = search;
  search();
}
