// The search box, the tabs, the filters, the keys and the colour scheme.

import { FILTERS, NOT_READING, NO_FILTERS, addressWith, currentState, go } from "./address.js";
import { byId, html } from "./elements.js";
import { KINDS } from "./wording.js";

const TYPING_PAUSE_MS = 150;
const SCHEME_KEY = "episodestore-scheme";
const TABS = { "": "Search", timeline: "Timeline", digest: "Digest", topics: "Topics" };
const NO_VIEW = { ...NOT_READING, view: null, topic: null, tasks: null };

const filterField = (name) => byId("filters").elements[name];

function offer(name, everything, values, nameOf) {
  const options = [...new Set(values)].filter(Boolean).map((value) => new Option(nameOf(value), value));
  filterField(name).replaceChildren(new Option(everything, ""), ...options);
}

export function drawControls(state, { projects, kinds }) {
  offer("project", "All projects", [...projects, state.project].sort(), String);
  offer("kind", "All sources", [...kinds, state.kind], (kind) => KINDS[kind] ?? kind);
  for (const name of FILTERS) {
    // To set a field's own value again would disturb a date that is half typed.
    if (filterField(name).value !== (state[name] ?? "")) filterField(name).value = state[name] ?? "";
  }
  if (!typing) byId("q").value = state.q ?? "";
  const count = FILTERS.filter((name) => state[name]).length;
  byId("show-filters").textContent = count ? `Filters (${count})` : "Filters";
  byId("clear").disabled = !count && !state.q;
  const tabs = Object.entries(TABS).map(([view, name]) => {
    const q = view ? null : state.q; // only the search heeds it
    const attributes = { href: addressWith({ ...NO_VIEW, view, q }), id: `tab-${name}` };
    return html("a", { ...attributes, "aria-current": view === (state.view ?? "") }, name);
  });
  byId("tabs").replaceChildren(...tabs);
}

let typing = null;

function searchNow() {
  clearTimeout(typing);
  typing = null;
  const { q, view, session } = currentState();
  // One search is one step of the history, however many keys it took.
  go({ ...NO_VIEW, q: byId("q").value }, { replace: Boolean(q && !view && !session) });
}

function moveAmongRows(event) {
  const stops = [byId("q"), ...byId("view").querySelectorAll(".row")];
  const at = stops.indexOf(event.target);
  if (at < 0 || byId("browser").hidden) return;
  event.preventDefault();
  stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog")) return;
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    byId("q").focus();
    byId("q").select();
  } else if (event.key === "Escape" && currentState().session) {
    event.preventDefault();
    go(NOT_READING);
  } else if (event.key === "Enter" && event.target === byId("q")) searchNow();
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") moveAmongRows(event);
}

function rememberScheme() {
  const { style } = document.documentElement;
  byId("scheme").onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
    localStorage.setItem(SCHEME_KEY, style.colorScheme);
  };
  try {
    style.colorScheme = localStorage.getItem(SCHEME_KEY) ?? "";
  } catch {
    // A browser may deny storage, and then the system's scheme holds.
  }
}

export function wireControls() {
  byId("q").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(searchNow, TYPING_PAUSE_MS);
  };
  byId("filters").onchange = ({ target: { name, type, value } }) =>
    // A date changes with each digit of its year.
    go({ [name]: value.trim() }, { replace: type === "date" && name in currentState() });
  byId("clear").onclick = () => go({ ...NO_FILTERS, q: null });
  byId("show-filters").onclick = ({ target }) => {
    target.ariaExpanded = byId("filters").classList.toggle("shown");
  };
  addEventListener("keydown", onKey);
  rememberScheme();
}
