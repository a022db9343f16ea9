// Building elements. Strings only ever become text nodes, which is what keeps users' labels inert.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Arrays are flattened, and `false` and `null` left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** `choices` are `[value, text]` pairs; the first is chosen. */
export const select = (choices, attributes) => h("select", attributes, options(choices));

export const options = (choices) => choices.map(([value, text]) => h("option", { value }, text));

export const failure = (error) => h("p", { class: "notice failure", role: "alert" }, error.message);

export const waiting = (text) => h("p", { class: "waiting", role: "status" }, text);

export function table(name, headings, rows) {
  const head = h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)));
  const frame = { class: "scroller", role: "region", "aria-label": name, tabindex: 0 };
  return h("div", frame, h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** For JBrowse and igv.js, which put names into HTML in some places and show them as text in others. */
export const inert = (text) => text.replaceAll("<", "\u2039").replaceAll(">", "\u203a").replaceAll("&", "\uff06");

/** A shadow root with our styles, which neither take from nor leak into the site that hosts a plugin. */
export function styledRoot(host) {
  const stylesheet = h("link", { rel: "stylesheet", href: new URL("results.css", import.meta.url) });
  const root = h("div", { class: "peakmatch" });
  show(host.shadowRoot ?? host.attachShadow({ mode: "open" }), stylesheet, root);
  return root;
}

/** Show what `work` returns in `element`, or its failure, unless newer work was started there meanwhile. */
export async function showLatest(element, work) {
  const turn = Symbol();
  turns.set(element, turn);
  const isLatest = () => turns.get(element) === turn;
  element.setAttribute("aria-busy", "true");
  const content = await work(isLatest).catch(failure);
  if (isLatest()) show(element, content).removeAttribute("aria-busy");
}

const turns = new WeakMap();
