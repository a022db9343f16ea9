// What a list of regions is enriched in. The URL names the `list`, its `background` and the options.

import { button, capitalized, counted, failure, field, h, muted, notices, redraw, row, select, show, showLatest, waiting } from "../plugins/dom.js";
import { collectionFilter, formValues, labelFilters } from "../plugins/neighbors.js";
import { experimentCard, termCard, TEST_HEADINGS, testCells, whole } from "./experiments.js";
import { assemblyButtons, assemblyField, fileButton, intake } from "./files.js";
import { change, go } from "./route.js";

const BACKGROUNDS = { matched: "Matched regions", table: "The table's other rows" };

export class Enrich {
  #controls = h("div");
  #body = h("div", { class: "stack results" });

  constructor({ client, models, kept }) {
    Object.assign(this, { client, models, lists: kept.lists, backgrounds: kept.backgrounds });
    const opening = intake({
      title: ["What are my regions", "enriched in?"],
      pitch: "Rank the atlas's experiments, factors, cell types and tissues by how much of your list they cover, beyond what chance gives.",
      prompt: "Drop a list of regions anywhere",
      hint: "Any peak file, variants, or a table from DiffBind, DESeq2, edgeR or csaw, whose rising and falling rows are tested apart.",
      controls: fileButton("Choose a list", (files) => this.addFiles(files), { class: "primary" }),
    });
    this.element = h("div", { class: "stack" }, opening, this.#controls, this.#body);
  }

  addFiles(files) {
    if (files.length) go("enrich", { list: this.lists.add(files)[0].key });
  }

  update({ list: key, background, genome, where, collection, fold_change, fdr = "0.05", k = "20" }) {
    const list = this.lists.find(key);
    const options = { genome, where, collection, fold_change, fdr, k };
    this.element.classList.toggle("working", Boolean(list));
    if (list && !this.#body.firstChild) show(this.#body, waiting("Testing the list…"));
    if (!list) show(this.#controls);
    const readAs = (genome) => change({ genome });
    const refusal = (error) => [failure(error), row(assemblyButtons(error, this.models.genomes, genome, readAs))];
    const work = async (isLatest) => {
      if (!list) return key && failure(new Error("That list is not in this tab. Drop it again."));
      const other = this.backgrounds.find(background);
      const collections = await this.client.collections();
      const showControls = () => isLatest() && redraw(this.#controls, this.#form(list, other, options, collections));
      showControls();
      const form = new FormData();
      form.append("file", list.file);
      if (other) form.append("background", other.file);
      const result = await this.client.json("enrich", { name: list.name, ...options }, other ? form : list.file);
      this.lists.update(list, { species: result.input.species, against: other ? list.against : result.background });
      showControls();
      return this.#answer(result, { ...options, background: other?.name ?? result.background });
    };
    return showLatest(this.#body, work, refusal);
  }

  #form(list, background, options, collections) {
    const { labels } = this.models.species[list.species] ?? this.models;
    const choices = (kept) => kept.items.map((item) => [item.key, kept.title(item)]);
    const backgrounds = [["", BACKGROUNDS[list.against ?? "matched"]], ...choices(this.backgrounds)];
    const onchange = ({ currentTarget, target }) => {
      if (target.name === "list") go("enrich", { list: target.value });
      else if (target.name) change(formValues(currentTarget));
    };
    const addBackground = (files) => change({ background: this.backgrounds.add(files)[0].key });
    const clear = () => {
      for (const kept of [this.lists, this.backgrounds]) kept.remove();
      go("enrich", {}, { replace: true });
    };
    return h(
      "form",
      { class: "card filters", "aria-label": "Options", onchange, onsubmit: (event) => event.preventDefault() },
      field("List", select(choices(this.lists), { name: "list" }, list.key)),
      assemblyField(this.models.genomes, options.genome),
      field("Background", select(backgrounds, { name: "background" }, background?.key)),
      field("Fold change column", h("input", { name: "fold_change", value: options.fold_change, placeholder: "Find it", maxlength: 255 })),
      field("FDR", h("input", { name: "fdr", value: options.fdr, inputmode: "decimal" })),
      labelFilters(labels, options.where),
      collectionFilter(collections, options.collection),
      field("Show", select([20, 100, 1000].map((k) => [k, k]), { name: "k" }, options.k)),
      row(fileButton("Add a background", addBackground, { class: "small", multiple: false }), button("Clear", clear, { class: "small" })),
    );
  }

  #answer(result, options) {
    const { file, bundle, input, notes, tested } = result;
    const split = ["up", "down"].filter((direction) => result[direction]);
    const parts = (split.length ? split : ["all"]).map((direction) => {
      const { regions, background_size, significant, references, terms } = result[direction] ?? result;
      const saved = { about: { file, bundle, genome: input.genome, direction, regions, background_size }, options };
      const title = (noun) => capitalized(`${split.length ? direction : "enriched"} ${noun}`);
      const note = `${whole(significant)} of ${counted(tested, "experiment")} have q ≤ 0.05.`;
      const look = { kinds: Object.keys(this.models.labels), note, headings: TEST_HEADINGS, cells: (test) => testCells(test, regions), saved };
      return h("div", { class: "beside" }, experimentCard(title("experiments"), references, look), termCard(title("terms"), terms, regions, saved));
    });
    const read = `${counted(input.regions, "region")} on ${input.genome}${input.genome_inferred ? " (inferred)" : ""}. `;
    return [h("div", {}, h("h2", {}, file), muted(read, notes.join(" "))), notices(input.warnings), parts];
  }
}
