// Draw what the address says, and again whenever it or the store changes.

import { NOT_READING, addressWith, currentState } from "./address.js";
import { drawControls, wireControls } from "./controls.js";
import { digestView } from "./digest.js";
import { byId, html, problem } from "./elements.js";
import { acceptFiles, drawHealth } from "./importing.js";
import { readerBar, readerView, revealPassage } from "./reader.js";
import { searchView } from "./search.js";
import { source } from "./source.js";
import { timelineView } from "./timeline.js";
import { topicsView } from "./topics.js";
import { useZone } from "./wording.js";

const VIEWS = new Map(Object.entries({ timeline: timelineView, digest: digestView, topics: topicsView }));

let storeStatus;
let drawing = new AbortController();
// The list stays behind an open conversation, so that Back finds it as it was left.
let listed = {};

async function drawReader(state, signal) {
  if (!byId("browser").hidden) Object.assign(listed, { top: scrollY, focus: document.activeElement });
  const content = await readerView(state, !storeStatus.read_only).catch(problem);
  if (signal.aborted) return;
  const article = html("article", { tabindex: -1 }, content);
  const title = article.querySelector("h1")?.textContent;
  byId("reader").replaceChildren(readerBar(title), article);
  showPane("reader");
  document.title = title ?? "Conversations";
  article.focus({ preventScroll: true });
  revealPassage(state);
}

async function drawList(state, signal) {
  const address = addressWith(NOT_READING);
  showPane("browser");
  document.title = state.q ? `${state.q} – Conversations` : "Conversations";
  if (listed.address === address) {
    scrollTo(0, listed.top ?? scrollY);
    listed.focus?.focus({ preventScroll: true });
    return;
  }
  const content = await (VIEWS.get(state.view) ?? searchView)(state, signal).catch(problem);
  if (signal.aborted) return;
  keepingFocus(() => byId("view").replaceChildren(html("div", {}, content)));
  if (listed.q !== state.q || listed.topic !== state.topic) scrollTo(0, 0);
  listed = { address, q: state.q, topic: state.topic };
}

function showPane(name) {
  for (const pane of ["browser", "reader"]) byId(pane).hidden = pane !== name;
}

function keepingFocus(redraw) {
  const focused = document.activeElement?.id;
  redraw();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

async function draw() {
  const state = currentState();
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  document.body.ariaBusy = true;
  keepingFocus(() => drawControls(state, storeStatus));
  await (state.session ? drawReader : drawList)(state, signal);
  if (!signal.aborted) document.body.ariaBusy = false;
}

async function loadAll() {
  storeStatus = await source.status();
  useZone(storeStatus.timezone);
  drawHealth(storeStatus);
  listed = {};
  await draw();
}

function showFailure(error) {
  showPane("browser");
  byId("view").replaceChildren(problem(error));
}

async function start() {
  wireControls();
  if (!currentState().session) byId("q").focus();
  addEventListener("hashchange", () => storeStatus && draw());
  document.addEventListener("storechange", () => loadAll().catch(showFailure));
  await loadAll();
  if (!storeStatus.read_only) acceptFiles();
}

history.scrollRestoration = "manual";
start().catch(showFailure);
