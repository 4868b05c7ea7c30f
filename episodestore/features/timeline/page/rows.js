// The rows of lists. Each is a link to a place in a conversation.

import { FILTERS, NO_FILTERS, addressWith, filtersOf, readingAddress } from "./address.js";
import { facts, html, nothing, pages } from "./elements.js";
import { source } from "./source.js";
import { asDay, asTime, projectName, sourceName } from "./wording.js";

const SESSIONS_AT_ONCE = 40;

/** Markdown's own signs are noise in an excerpt. */
export const unmarked = (text) => text.replace(/\*\*|`+|(?<=^|\s)#{2,6} /g, "");

export const row = (href, heading, ...content) =>
  html("a", { class: "row", href }, html("h3", { dir: "auto" }, heading), content);

export const excerpt = (...content) => html("p", { class: "excerpt", dir: "auto" }, content);

export function episodeRow({ id, session_id, topic, summary, project, created_at }) {
  const about = facts(asDay(created_at), projectName(project));
  return row(readingAddress(session_id, { episode: id }), topic, excerpt(unmarked(summary)), about);
}

export function nothingPasses(state, heading) {
  const wider = html("a", { href: addressWith(NO_FILTERS) }, "Look without the filters");
  return nothing(heading, FILTERS.some((name) => state[name]) && wider);
}

/** Under their days, by the date that they are sorted by. Null if there are none. */
export async function sessionList(state) {
  const load = (after) => source.sessions(filtersOf(state), after, SESSIONS_AT_ONCE);
  let lastDay;
  function sessionRow(session) {
    const day = asDay(session.started_at);
    const heading = day !== lastDay && html("h2", { class: "label" }, (lastDay = day));
    const about = facts(asTime(session.started_at), projectName(session.project), sourceName(session));
    return [heading, row(readingAddress(session.id), session.title ?? session.id, about)];
  }
  const first = await load();
  return first.items.length ? pages(first, load, (items) => items.map(sessionRow)) : null;
}
