// The shell: it shows the view that the URL names, and hands it dropped files.
// A view has an `element`, `update(params)` and, optionally, `addFiles(files)`. Its `signal` aborts when it is left.

import { Client } from "../plugins/client.js";
import { button, failure, show, waiting } from "../plugins/dom.js";
import { Check } from "./check.js";
import { Collections } from "./collections.js";
import { Enrich } from "./enrich.js";
import { droppedFiles, handOver } from "./files.js";
import { Identify } from "./identify.js";
import { forgetAll, forgetOldTabs, isWriting, KeptList } from "./kept.js";
import { Locus } from "./locus.js";
import { current, go, href, rememberScroll } from "./route.js";
import { startUploads } from "./uploads.js";

const VIEWS = new Map(Object.entries({ identify: Identify, check: Check, enrich: Enrich, locus: Locus, collections: Collections }));
const [root, trouble] = ["view", "trouble"].map((id) => document.getElementById(id));
const client = new Client();
let kept = {};
let shown;

client.onKeyChange = async () => {
  shown?.leaving.abort();
  show(root, waiting("Changing the key…"));
  kept = {};
  await forgetAll();
  history.replaceState(null, "", href(current().view));
  location.reload();
  await new Promise(() => {}); // What was asked under the earlier key must not be sent under this one.
};

async function draw(models, { state }) {
  const { view: name, params } = current();
  if (!VIEWS.has(name)) return go("identify", {}, { replace: true });
  if (shown?.name !== name) {
    shown?.leaving.abort();
    const leaving = new AbortController();
    shown = { name, leaving, view: new (VIEWS.get(name))({ client, models, kept, signal: leaving.signal }) };
    show(root, shown.view.element);
    scrollTo(0, 0);
  }
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
    if (link.ariaCurrent) [link.href, document.title] = [location.hash, `${link.textContent} · peakmatch`];
  }
  const url = location.hash;
  await shown.view.update(params);
  if (state && url === location.hash) scrollTo(0, state.scrollY);
}

async function start() {
  const models = await client.models();
  forgetOldTabs();
  for (const name of ["files", "run", "lists", "backgrounds", "uploads"]) kept[name] = await KeptList.open(name);
  // A lone file has its answer from its own search.
  kept.files.process(async (item) => ({ result: await client.predict(item) }), () => kept.files?.items.length > 1);
  startUploads(client, kept.uploads);
  addEventListener("popstate", (event) => draw(models, event));
  draw(models, history);
}

const showTrouble = (error) => show(trouble, error && failure(error));

history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => target.closest("a[href^='#']") && rememberScroll());
addEventListener("trouble", ({ detail }) => showTrouble(detail));
addEventListener("beforeunload", (event) => {
  rememberScroll();
  if (kept.uploads && (isWriting() || kept.uploads.items.some(({ result, error }) => !result && !error))) event.preventDefault();
});

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const files = await droppedFiles(event.dataTransfer).catch((error) => void showTrouble(error));
  if (!files?.length || !shown) return;
  if (!shown.view.addFiles) go("identify");
  handOver(files, () => shown.view.addFiles(files));
});

document.getElementById("key").onclick = async () => (await client.changeKey("Change the API key")) && location.reload();

start().catch((error) => show(root, failure(error), button("Try again", () => location.reload())));
