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

/** A small button for slow work. It ignores clicks until the work ends, and shows a failure in `status`. */
export function action(label, work, status, attributes = {}) {
  const run = async ({ currentTarget: pressed }) => {
    if (pressed.ariaDisabled) return;
    pressed.ariaDisabled = "true";
    show(status);
    await work().catch((error) => show(status, failure(error)));
    pressed.ariaDisabled = null;
  };
  return button(label, run, { class: "small", ...attributes });
}

/** `choices` are `[value, text]` pairs. With no `chosen` among them, the first is chosen. */
export const select = (choices, attributes, chosen) => h("select", attributes, options(choices, chosen));

export const options = (choices, chosen) =>
  choices.map(([value, text]) => h("option", { value, selected: String(value) === chosen }, text));

export const row = (...children) => h("div", { class: "row" }, children);

export const muted = (...children) => h("p", { class: "muted" }, children);

export const notices = (texts) => texts.length > 0 && h("ul", { class: "notice" }, texts.map((text) => h("li", {}, text)));

export const card = (name, title, actions, ...content) =>
  h("section", { class: `card ${name}` }, h("header", {}, h("h3", {}, title), row(actions)), content);

export const figureCell = (...children) => h("td", { class: "number" }, children);

export const failure = (error) => h("p", { class: "notice failure", role: "alert" }, error.message);

export const waiting = (text) => h("p", { class: "waiting", role: "status" }, text);

/** Cells carry their headings, for screens too narrow for columns. */
export function table(name, headings, rows) {
  const heading = (text, at) => h("th", { scope: "col", class: rows[0]?.cells[at]?.matches(".number") && "number" }, text);
  const head = h("tr", {}, headings.map(heading));
  for (const { cells } of rows) [...cells].forEach((cell, at) => (cell.dataset.heading = head.cells[at].textContent));
  const frame = { class: "scroller", role: "region", "aria-label": name, tabindex: 0 };
  return h("div", frame, h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
}

export const unseen = (text) => h("span", { class: "unseen" }, text);

export function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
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

/** Like `show`, for new content of the same shape: the focus and the tables' scrolling stay where they were. */
export function redraw(element, ...children) {
  const all = (selector) => [...element.querySelectorAll(selector)];
  const controls = () => all("a, button, input, select, [tabindex]");
  const focused = controls().indexOf(element.getRootNode().activeElement);
  const tops = all(".scroller").map(({ scrollTop }) => scrollTop);
  show(element, children);
  all(".scroller").forEach((scroller, at) => (scroller.scrollTop = tops[at] ?? 0));
  controls()[focused]?.focus({ preventScroll: true });
  return element;
}

/** Show what `work` returns in `element`, or its failure, unless newer work was started there meanwhile. */
export async function showLatest(element, work, onFailure = failure) {
  const turn = Symbol();
  turns.set(element, turn);
  const isLatest = () => turns.get(element) === turn;
  element.setAttribute("aria-busy", "true");
  const content = await work(isLatest).catch(onFailure);
  if (isLatest()) redraw(element, content).removeAttribute("aria-busy");
}

const turns = new WeakMap();
