// One conversation, a few episodes at a time, opened at the passage that the address names.

import { sessionActions } from "./actions.js";
import { NOT_READING, addressWith } from "./address.js";
import { byId, facts, html, moreButton, problem } from "./elements.js";
import { episodeRow } from "./rows.js";
import { source } from "./source.js";
import { turnNodes } from "./turns.js";
import { asMinute, counted, projectName, sourceName } from "./wording.js";
import { richest, wordsOf } from "./words.js";

const EPISODES_AT_ONCE = 8;

function relatedEpisodes(id) {
  const list = html("div");
  async function ontoggle() {
    if (list.hasChildNodes()) return;
    const rows = await source.related(id).then(
      ({ items }) => items.map(({ episode }) => episodeRow(episode)),
      (error) => [problem(error)],
    );
    list.replaceChildren(...(rows.length ? rows : ["No other session has anything like it."]));
  }
  return html("details", { class: "related", ontoggle }, html("summary", {}, "Related episodes"), list);
}

function episodePart({ id, topic, summary, turns }, state) {
  const wordsIn = (turn) => (String(turn.position) === state.turn ? wordsOf(state.mark ?? "") : []);
  return html(
    "section",
    { class: "episode", id: `episode-${id}` },
    html("h2", { class: "label", dir: "auto" }, topic),
    turns.length ? turnNodes(turns, wordsIn) : html("p", { dir: "auto" }, summary),
    relatedEpisodes(id),
  );
}

/** A run of episodes, with buttons for those on the `sides` that are not shown yet. */
function stretch({ items, offset, total }, sides, state) {
  const more = (side, count, range) =>
    sides.includes(side) &&
    count > 0 &&
    moreButton(`${counted(count, `${side} episode`)}`, async () =>
      stretch(await source.episodes(state.session, range), [side], state),
    );
  const [start, end] = [Math.max(0, offset - EPISODES_AT_ONCE), offset + items.length];
  return [
    more("earlier", offset, { offset: start, limit: offset - start }),
    items.map((episode) => episodePart(episode, state)),
    more("later", total - end, { offset: end, limit: EPISODES_AT_ONCE }),
  ];
}

/** It stays in sight, so a passage deep in a conversation still says where it is. */
export function readerBar(title) {
  const back = html("a", { class: "back", href: addressWith(NOT_READING) }, "← Back");
  return html("div", { class: "place" }, back, html("bdi", { "aria-hidden": true }, title));
}

export async function readerView(state, canWrite) {
  const [session, first] = await Promise.all([
    source.session(state.session),
    source.episodes(state.session, { around: state.episode, limit: EPISODES_AT_ONCE }),
  ]);
  return [
    html("h1", { dir: "auto" }, session.title ?? session.id),
    facts(
      asMinute(session.started_at),
      projectName(session.project),
      sourceName(session),
      counted(first.total, "episode"),
    ),
    sessionActions(session, canWrite),
    stretch(first, ["earlier", "later"], state),
  ];
}

/** Scroll to the paragraph that has the most of the marked words, or else as near as is known. */
export function revealPassage(state) {
  const turn = byId(`turn-${state.turn}`);
  turn?.classList.add("found");
  turn?.closest("details")?.setAttribute("open", "");
  const blocks = [...(turn?.querySelectorAll("mark") ?? [])].map((mark) => mark.parentElement);
  const best = richest(new Set(blocks), (block) => block.textContent, wordsOf(state.mark ?? ""));
  const target = best?.querySelector("mark") ?? turn ?? byId(`episode-${state.episode}`);
  scrollTo(0, 0);
  if (target?.getBoundingClientRect().top > 0.7 * innerHeight) {
    target.scrollIntoView({ block: best ? "center" : "start" });
  }
}
