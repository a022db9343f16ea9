// One page of a collection's sets.

import { source } from "../plugins/accessions.js";
import { setPath } from "../plugins/client.js";
import { action, button, counted, download, h, muted, row, table, unseen } from "../plugins/dom.js";
import { withControls } from "../plugins/messages.js";
import { distinctNames, labelList } from "../plugins/neighbors.js";
import { state } from "../plugins/saving.js";
import { downloadTable } from "../plugins/tsv.js";
import { deleteSets, editSet, labelSets, moveSets } from "./editing.js";
import { change, href } from "./route.js";

export const PAGE = 50;

/** `after` has the cursors of the pages that led here, `ticked` the ids of selected sets. `refresh` follows a change. */
export function setTable({ client, kinds, collections, collection, ticked, status, refresh }, { items, total, next_cursor }, { q, after }) {
  if (!items.length) return h("p", { class: "waiting" }, q ? `No set here has the words “${q}”.` : "No region set here.");
  const small = (label, onclick, more) => button(label, onclick, { class: "small", ...more });
  const selected = () => items.filter(({ id }) => ticked.has(id));
  const bulk = [["Label", labelSets], ["Move", moveSets], ["Delete", deleteSets]].map(([verb, open]) => {
    return small(`${verb} selected`, () => open(client, selected(), collections).then(refresh));
  });
  const boxes = items.map(({ id, name }) => h("input", { type: "checkbox", value: id, checked: ticked.has(id), "aria-label": `Select ${name}` }));
  const onTick = () => {
    for (const { checked, value } of boxes) ticked[checked ? "add" : "delete"](value);
    for (const control of bulk) control.disabled = !selected().length;
  };
  const tickAll = () => {
    const checked = selected().length < items.length;
    for (const box of boxes) box.checked = checked;
    onTick();
  };
  const names = distinctNames(items);
  const rows = items.map((set, at) => {
    const name = set.status === "ready" ? h("a", { href: href("identify", { set: set.id }) }, names[at]) : names[at];
    const save = async () => download(set.name, await client.blob(`${setPath(set.id)}/file`));
    const actions = [
      set.sha256 && action("File", save, status, { "aria-label": `Download ${names[at]}` }),
      collection.writable && small("Edit", () => editSet(client, set, kinds).then(refresh), { "aria-label": `Edit ${names[at]}` }),
      collection.writable && small("Delete", () => deleteSets(client, [set]).then(refresh), { "aria-label": `Delete ${names[at]}` }),
    ];
    const title = h("th", { scope: "row", onchange: onTick }, h("div", {}, collection.writable && boxes[at], name));
    return h("tr", {}, title, h("td", { class: "labels" }, labelList(set, kinds)), h("td", {}, origin(set)), h("td", { class: "actions" }, actions));
  });
  onTick();
  const first = after.length * PAGE + 1;
  const pager = [
    muted(`${first} to ${first + items.length - 1} of ${total.toLocaleString("en")}`),
    small("Previous", () => change({ after: after.slice(0, -1) }), { disabled: !after.length }),
    small("Next", () => change({ after: [...after, next_cursor] }), { disabled: !next_cursor }),
    action("Sets TSV", () => downloadSets(client, { collection: collection.id, q }), status),
  ];
  return [
    h("div", { class: "toolbar" }, row(collection.writable && [small("Select all", tickAll), bulk]), h("div", { class: "row pager" }, pager)),
    table("Region sets", ["Name", "Labels", "Source", unseen("Actions")], rows),
  ];
}

function origin(set) {
  const { status, error, input, created_at } = set;
  if (status !== "ready") return state(status, error ? `Refused: ${withControls(error.message)}` : "being embedded…");
  if (!created_at) return source(set);
  const added = new Date(created_at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const warnings = input.warnings.length > 0 && h("span", { class: "tag unsure", title: input.warnings.join(" ") }, counted(input.warnings.length, "warning"));
  return [`${input.genome}, ${counted(input.regions, "peak")} `, warnings, h("small", {}, added)];
}

/** Every page of the listing. */
async function downloadSets(client, options) {
  const sets = [];
  for (let page; page?.next_cursor !== null; sets.push(...page.items)) {
    page = await client.json("region-sets", { ...options, limit: 1000, cursor: page?.next_cursor });
  }
  const flat = ({ input, error, collection_id, job_id, ...set }) => ({ ...set, genome: input?.genome, peaks: input?.regions, error: error?.message });
  downloadTable("sets", sets.map(flat), options);
}
