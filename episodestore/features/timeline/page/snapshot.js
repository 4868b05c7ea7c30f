// The static export's source of data. It answers as `server.js` does, from the page's own JSON.

import { folded, passageOf, richest, wordPattern, wordsOf } from "./words.js";

const INLINE_TAGS = ["a", "code", "em", "s", "span", "strong"];
const MOST_RELATED = 5;

function nodeText(node) {
  if (typeof node === "string") return node;
  const [tag, , ...children] = node;
  return children.map(nodeText).join("") + (INLINE_TAGS.includes(tag) ? "" : "\n");
}

function turnText({ tree, content, images }) {
  const shown = images.flatMap((image) => [image.caption, image.text]);
  return [tree?.map(nodeText).join("") ?? content, ...shown].filter(Boolean).join("\n");
}

/** Only what was said, and by whom: a title or a topic would match episodes without the word. */
function searchedText(episode) {
  const said = episode.turns.map((turn) => `${turn.name ?? ""} ${turnText(turn)}`);
  return (episode.searched ??= folded(said.join("\n") || `${episode.topic}\n${episode.summary}`));
}

/** Nothing if a word is missing. Repeats of a word count for less and less. */
function scoreOf(episode, patterns) {
  const weight = (pattern) => Math.log1p(searchedText(episode).match(pattern)?.length ?? 0);
  return patterns.reduce((score, pattern) => score && score * weight(pattern), 1);
}

function passes({ session, day, turns }, { project, kind, speaker, since, until }) {
  const speaks = ({ role, name }) => [role, folded(name ?? "")].includes(folded(speaker));
  return (
    (!project || session.project === project) &&
    (!kind || session.kind === kind) &&
    (!speaker || turns.some(speaks)) &&
    (!since || day >= since) &&
    (!until || day < until)
  );
}

function resultFor(episode, words) {
  const turn = richest(episode.turns, turnText, words);
  const passage = passageOf(turn ? turnText(turn) : episode.summary, words);
  const { title, kind, format } = episode.session;
  return { episode, title, kind, format, position: turn?.position, ...passage };
}

function sliceOf(all, offset, limit) {
  const end = (offset ?? 0) + limit;
  return { items: all.slice(offset ?? 0, end), next: end < all.length ? end : null };
}

const newestBy = (field) => (a, b) => Date.parse(b[field]) - Date.parse(a[field]);
const groups = (some, keyOf) => [...Map.groupBy(some, keyOf)];

export function snapshotSource({ timezone, topics, sessions, images }) {
  for (const session of sessions.sort(newestBy("started_at"))) {
    for (const episode of session.episodes) {
      Object.assign(episode, { session, session_id: session.id, project: session.project });
      for (const image of episode.turns.flatMap((turn) => turn.images)) image.url = images[image.index];
    }
  }
  const episodes = sessions.flatMap((session) => session.episodes).sort(newestBy("created_at"));
  const passing = (filters) => episodes.filter((episode) => passes(episode, filters));
  const distinct = (field) => [...new Set(sessions.map((each) => each[field]))].filter(Boolean);

  function find(some, id) {
    const found = some.find((each) => each.id === id);
    if (!found) throw new Error("This page does not hold that conversation.");
    return found;
  }

  function topicsUnder(filters) {
    if (!topics) throw new Error("This page was made without the `topics` extra.");
    const byId = new Map(passing(filters).map((episode) => [episode.id, episode]));
    return topics.map((topic) => {
      const own = topic.episode_ids.flatMap((id) => byId.get(id) ?? []).reverse();
      const dates = { first_at: own.at(-1)?.created_at, last_at: own[0]?.created_at };
      return { ...topic, ...dates, id: topic.episode_ids[0], episode_count: own.length, own };
    });
  }

  return {
    status: async () => ({
      timezone,
      read_only: true,
      projects: distinct("project"),
      kinds: distinct("kind"),
    }),

    async search(q, filters, offset, limit) {
      const words = wordsOf(q);
      const patterns = words.map(wordPattern);
      const scored = passing(filters).map((episode) => [episode, scoreOf(episode, patterns)]);
      const found = scored.filter(([, score]) => words.length && score).sort((a, b) => b[1] - a[1]);
      const { items, next } = sliceOf(found, offset, limit);
      const notes = ["This saved page finds the episodes that have every word."];
      return { items: items.map(([episode]) => resultFor(episode, words)), next, notes };
    },

    async sessions(filters, after, limit) {
      const isWanted = (session) => session.episodes.some((episode) => passes(episode, filters));
      return sliceOf(sessions.filter(isWanted), after, limit);
    },

    session: async (id) => find(sessions, id),

    async episodes(id, { offset = 0, limit, around }) {
      const own = find(sessions, id).episodes;
      if (around) offset = Math.max(0, own.indexOf(find(own, around)) - Math.floor(limit / 2));
      return { ...sliceOf(own, offset, limit), offset, total: own.length };
    },

    async related(id) {
      const { session, keywords } = find(episodes, id);
      const shared = (other) => other.keywords.filter((word) => keywords.includes(word)).length;
      const others = episodes.filter((other) => other.session !== session && shared(other) > 1);
      const closest = others.sort((a, b) => shared(b) - shared(a)).slice(0, MOST_RELATED);
      return { items: closest.map((episode) => ({ episode })) };
    },

    async digest(filters, limit) {
      const tasks = passing(filters).flatMap(({ task, id, session_id, project, topic, created_at }) =>
        task ? { ...task, episode_id: id, session_id, project, topic, at: created_at } : [],
      );
      const projects = groups(tasks.slice(0, limit), (task) => task.project).map(
        ([project, own]) => ({ project, tasks: own.reverse() }),
      );
      return { projects, has_earlier: tasks.length > limit };
    },

    async topics(filters, offset, limit) {
      const found = topicsUnder(filters).filter((topic) => topic.episode_count);
      return sliceOf(found.sort((a, b) => b.episode_count - a.episode_count), offset, limit);
    },

    async topic(id, filters, offset, limit) {
      const topic = topicsUnder(filters).find(({ episode_ids }) => episode_ids.includes(id));
      if (!topic) throw Object.assign(new Error("No topic has that episode."), { isMissing: true });
      return { ...sliceOf(topic.own, offset, limit), topic };
    },

    activity: async (filters) =>
      groups(passing(filters), (episode) => episode.day).map(([day, own]) => [day, own.length]),
  };
}
