// Themes across sessions, each with its size and dates, and one theme's episodes.

import { addressWith } from "./address.js";
import { facts, html, nothing, pages } from "./elements.js";
import { episodeRow, excerpt, row } from "./rows.js";
import { source } from "./source.js";
import { asPeriod, counted } from "./wording.js";

const ROWS_AT_ONCE = 20;

// Finding topics is slow in a large store, so they are kept until it changes.
let knownTopics;
document.addEventListener("storechange", () => (knownTopics = null));

/** `fetchItem` is called only for those that are shown. */
async function inPages(all, fetchItem, drawItem) {
  async function load(start) {
    const end = start + ROWS_AT_ONCE;
    const items = await Promise.all(all.slice(start, end).map(fetchItem));
    return { items, next: end < all.length ? end : null };
  }
  return pages(await load(0), load, (items) => items.map(drawItem));
}

const topicFacts = ({ episode_ids, first_at, last_at }) =>
  facts(counted(episode_ids.length, "episode"), asPeriod(first_at, last_at));

function topicRow(topic, largest) {
  const width = `${(100 * topic.episode_ids.length) / largest.episode_ids.length}%`;
  return row(
    // Topics have no lasting ids, so an address names one of their episodes.
    addressWith({ topic: topic.episode_ids[0] }),
    topic.label,
    excerpt(topic.keywords.join(", ")),
    html("div", { class: "meter", style: { width } }),
    topicFacts(topic),
  );
}

export async function topicsView(state) {
  const topics = (knownTopics ??= (await source.topics()).items);
  if (!topics.length) return nothing("No topics yet", "A topic takes three episodes on one theme.");
  const chosen = topics.find((topic) => topic.episode_ids.includes(state.topic));
  if (!chosen) return inPages(topics, (topic) => topic, (topic) => topicRow(topic, topics[0]));
  return [
    html("a", { class: "back", href: addressWith({ topic: null }) }, "← All topics"),
    html("h1", { dir: "auto" }, chosen.label),
    topicFacts(chosen),
    await inPages(chosen.episode_ids.toReversed(), (id) => source.episode(id), episodeRow),
  ];
}
