// The URL says what is on show, as in `#identify?file=k3&by=origin`. Views change it, and are drawn from it.

const REPEATED = ["where", "after"];

export function current() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const found = new URLSearchParams(query);
  const lists = REPEATED.map((name) => [name, found.getAll(name)]);
  return { view, params: Object.fromEntries([...found, ...lists]) };
}

/** Empty values are left out. */
export function href(view, params = {}) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value]));
  return `#${view}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

/** With `replace`, Back skips what is on show now. */
export function go(view, params, { replace = false } = {}) {
  const url = href(view, params);
  rememberScroll();
  history[replace || url === location.hash ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function change(params, how) {
  const now = current();
  go(now.view, { ...now.params, ...params }, how);
}

export const rememberScroll = () => history.replaceState({ scrollY }, "");
