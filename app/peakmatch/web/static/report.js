// One file's or stored set's results, with its place on the map, its explanations and its genome view.

import { button, card, failure, h, row, show, showLatest, waiting } from "../plugins/dom.js";
import { searchOptions } from "../plugins/neighbors.js";
import { Results } from "../plugins/results.js";
import { AtlasMap } from "./atlas-map.js";
import { GenomeView } from "./genome-view.js";
import { change } from "./route.js";
import { whyCard } from "./why.js";

export class Report {
  #why = h("div", { tabindex: -1 });
  #genome = h("div");
  #places = new Map();
  #asked = {};
  #genomeView;

  /** `remedies(error)` gives the controls that may mend a refusal. `onResult` hears of each answer. */
  constructor({ client, models, signal }, subject, { remedies, onResult, tools }) {
    Object.assign(this, { client, subject, signal });
    this.map = new AtlasMap(Object.keys(models.labels));
    this.results = new Results(client, subject, {
      tools,
      aside: this.map.element,
      choose: (options) => change(options),
      onWhy: ({ label, neighbor }) => this.#ask({ why: label, like: neighbor }),
      addTrack: (id) => this.#genomeView.pin(id),
      refusal: (error) => h("div", { class: "card refusal" }, h("h2", {}, subject.name ?? "A stored set"), failure(error), row(remedies(error))),
      onResult: (result, options) => !signal.aborted && (onResult(result, options), this.#surround(result, options)),
    });
    this.element = h("div", { class: "stack", id: "result" }, this.results.element, this.#why, this.#genome);
  }

  async update(params) {
    const options = searchOptions(params);
    const { why: label, like: neighbor } = params;
    const question = neighbor ? { neighbor, by: options.by, model: options.model } : label && { label, labels_from: options.labels_from };
    if (this.#isNew("search", options)) this.searching = this.results.search(options);
    await this.searching;
    if (this.#genomeView && this.#isNew("why", question)) await this.#explain(question);
  }

  #isNew(name, value) {
    const earlier = this.#asked[name];
    return (this.#asked[name] = JSON.stringify(value)) !== earlier;
  }

  #surround({ input, file, neighbors, predictions }, { by, model, species }) {
    if (!this.#genomeView) {
      this.#genomeView = new GenomeView(this.client, { subject: { name: file, ...this.subject }, input }, this.signal);
      show(this.#genome, this.#genomeView.element);
    }
    const space = `${by} ${model}`;
    if (!this.#places.has(space)) this.#places.set(space, this.client.map(this.subject, { by, model }));
    this.#places.get(space).catch(() => this.#places.delete(space));
    this.map.load(this.#places.get(space), neighbors, predictions);
    this.#genomeView.showNeighbors(species ? [] : neighbors);
  }

  #ask(params) {
    change(params);
    if (!this.#why.firstChild) show(this.#why, waiting("Finding the regions that matter…"));
    this.#why.focus({ preventScroll: true });
    this.#why.scrollIntoView();
  }

  #explain(question) {
    const close = button("Close", () => change({ why: null, like: null }), { class: "small" });
    const work = async (isLatest) => {
      const explanation = question && (await (await this.client.explanation(this.subject, question)).json());
      if (isLatest()) this.#genomeView.showDriving(explanation?.regions ?? []);
      const open = (place) => this.#genomeView.moveTo(place);
      return explanation && whyCard(this.client, this.subject, question, explanation, { open, close });
    };
    return showLatest(this.#why, work, (error) => card("why", "Why?", close, failure(error)));
  }
}
