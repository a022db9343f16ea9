// The experiments that cover a gene or a region. The URL holds the `locus` and the options.

import { action, counted, failure, field, figureCell, h, muted, notices, row, select, show, showLatest, unseen, waiting } from "../plugins/dom.js";
import { collectionFilter, formValues, labelFilters } from "../plugins/neighbors.js";
import { experimentCard, termCard, whole } from "./experiments.js";
import { assemblyButtons, assemblyField, intake } from "./files.js";
import { GenomeView } from "./genome-view.js";
import { change, go } from "./route.js";

export class Locus {
  #body = h("div", { class: "stack results" });
  #leaving;

  constructor({ client, models, signal }) {
    Object.assign(this, { client, models, signal });
    const onsubmit = (event) => {
      event.preventDefault();
      go("locus", formValues(this.form));
    };
    const words = h("input", { name: "locus", type: "search", required: true, maxlength: 255, placeholder: "MYC" });
    const controls = [field("Gene or region", words), assemblyField(models.genomes, "", "Newest"), h("button", { class: "primary" }, "Look up")];
    this.form = h("form", { class: "row", onsubmit }, controls);
    const opening = intake({
      title: ["What covers", "this locus?"],
      pitch: "List the experiments that have a peak at a gene or in a region, and the factors, cell types and tissues that are common among them.",
      prompt: "Name a gene or a region",
      hint: "Such as MYC, the mouse's Myc, or chr8:127,735,434-127,742,951 with its assembly.",
      controls: this.form,
    });
    this.element = h("div", { class: "stack" }, opening, this.#body);
  }

  update({ locus = "", genome = "", where, collection, k = "20" }) {
    const options = { locus, genome, where, collection, k };
    for (const name of ["locus", "genome"]) this.form.elements[name].value = options[name];
    this.element.classList.toggle("working", Boolean(locus));
    if (locus && !this.#body.firstChild) show(this.#body, waiting("Looking…"));
    const refusal = (error) => [failure(error), row(assemblyButtons(error, this.models.genomes, genome, (genome) => change({ genome })))];
    const work = async (isLatest) => {
      const answers = locus && Promise.all([this.client.json("locus", options), this.client.collections()]);
      const [result, collections] = await Promise.resolve(answers).finally(() => isLatest() && this.#leaving?.abort());
      return isLatest() && !this.signal.aborted && result && this.#answer(result, options, collections);
    };
    return showLatest(this.#body, work, refusal);
  }

  #answer({ gene, region, genome, bundle, notes, regions, tested, covering, references, terms }, options, collections) {
    const title = h("div", {}, h("h2", {}, gene ?? region), muted(`${gene ? `${region} with its promoter, ` : ""}on ${genome}`));
    if (!regions) return [title, notices(notes)];
    this.#leaving = new AbortController();
    const genomeView = new GenomeView(this.client, { genome, locus: region }, AbortSignal.any([this.signal, this.#leaving.signal]));
    genomeView.showNeighbors(references);
    const { labels } = Object.values(this.models.species).find(({ genomes }) => genomes.includes(genome));
    const filters = h(
      "form",
      { class: "card filters", "aria-label": "Filters", onchange: ({ currentTarget }) => change(formValues(currentTarget)) },
      labelFilters(labels, options.where),
      collectionFilter(collections, options.collection),
      field("Show", select([20, 100, 1000].map((k) => [k, k]), { name: "k" }, options.k)),
    );
    const status = h("div");
    const cells = ({ id, name, overlap }) => [
      figureCell(`${whole(overlap)} of ${whole(regions)}`),
      h("td", { class: "actions" }, action("+ Track", () => genomeView.pin(id), status, { "aria-label": `Add ${name} as a track` })),
    ];
    const saved = { about: { gene, region, genome, bundle }, options };
    const note = `${whole(covering)} of ${counted(tested, "experiment")} cover some of the model's regions there.`;
    const look = { kinds: Object.keys(labels), note, headings: ["Regions", unseen("Track")], cells, saved };
    const cards = [experimentCard("Experiments", references, look), termCard("Common terms", terms, covering, saved)];
    return [title, notices(notes), filters, h("div", { class: "beside" }, cards), status, genomeView.element];
  }
}
