// Themes across sessions, each with its size and dates, and one theme's episodes.

import { FILTERS, addressWith, filtersOf } from "./address.js";
import { facts, html, nothing, pages, problem } from "./elements.js";
import { episodeRow, excerpt, nothingPasses, row } from "./rows.js";
import { source } from "./source.js";
import { asPeriod, counted } from "./wording.js";

const ROWS_AT_ONCE = 20;
const GROUPING_PAUSE_MS = 1000;

const topicFacts = ({ episode_count, first_at, last_at }) =>
  facts(counted(episode_count, "episode"), first_at && asPeriod(first_at, last_at));

function topicRow(topic, largest) {
  const width = `${(100 * topic.episode_count) / largest.episode_count}%`;
  return row(
    addressWith({ topic: topic.id }),
    topic.label,
    excerpt(topic.keywords.join(", ")),
    html("div", { class: "meter", style: { width } }),
    topicFacts(topic),
  );
}

/** It gives way to the topics when the server has found them. */
function groupingNotice(state) {
  const notice = nothing("Finding the topics…", "In a large store this takes a minute.");
  async function askAgain() {
    if (!notice.isConnected) return;
    notice.replaceWith(html("div", {}, await allTopics(state).catch(problem)));
  }
  setTimeout(askAgain, GROUPING_PAUSE_MS);
  return notice;
}

async function allTopics(state) {
  const load = (offset) => source.topics(filtersOf(state), offset, ROWS_AT_ONCE);
  const first = await load(0);
  const [largest] = first.items;
  if (largest) return pages(first, load, (topics) => topics.map((each) => topicRow(each, largest)));
  if (first.regrouping) return groupingNotice(state);
  if (FILTERS.some((name) => state[name])) return nothingPasses(state, "No topics");
  return nothing("No topics yet", "A topic takes three episodes on one theme.");
}

async function oneTopic(state) {
  const load = (offset) => source.topic(state.topic, filtersOf(state), offset, ROWS_AT_ONCE);
  const first = await load(0);
  return [
    html("a", { class: "back", href: addressWith({ topic: null }) }, "← All topics"),
    html("h1", { dir: "auto" }, first.topic.label),
    topicFacts(first.topic),
    pages(first, load, (episodes) => episodes.map(episodeRow)),
    !first.items.length && nothingPasses(state, "No episodes"),
  ];
}

export function topicsView(state) {
  if (!state.topic) return allTopics(state);
  // A topic goes when any of it is forgotten, and may go when the episodes are grouped anew.
  return oneTopic(state).catch((error) => (error.isMissing ? allTopics(state) : Promise.reject(error)));
}
