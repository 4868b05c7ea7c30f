// The first view: results for what is typed, and until then the newest sessions.

import { FILTERS, filtersOf, readingAddress } from "./address.js";
import { facts, html, nothing, pages } from "./elements.js";
import { withMarks } from "./prose.js";
import { excerpt, nothingPasses, row, sessionList, unmarked } from "./rows.js";
import { source } from "./source.js";
import { asDay, projectName, sourceName } from "./wording.js";
import { wordsOf } from "./words.js";

const RESULTS_AT_ONCE = 15;
const GOOD_RELEVANCE = 0.5; // as the command line has it; the static export gives none

const isWeak = ({ relevance }) => relevance < GOOD_RELEVANCE;

function resultRow(result) {
  const { episode, kind, format, title, snippet, highlights, position, duplicates } = result;
  const letters = [...snippet];
  const mark = wordsOf(highlights.map((span) => letters.slice(...span).join("")).join(" ")).join(" ");
  const address = readingAddress(episode.session_id, { episode: episode.id, turn: position, mark });
  const about = facts(
    isWeak(result) && "Weak match",
    asDay(episode.created_at),
    projectName(episode.project),
    sourceName({ kind, format }),
    title !== episode.topic && title,
    duplicates && `${duplicates} more like it`,
  );
  return row(address, episode.topic, excerpt(withMarks(letters, highlights, unmarked)), about);
}

function firstSteps() {
  const command = (text) => html("code", {}, `episode-store ${text}`);
  return nothing(
    "No conversations yet",
    source.importFile &&
      html("p", {}, "Drop an export from ChatGPT or Claude on this page, or a chat or a transcript."),
    html("p", {}, "In a terminal, ", command("ingest FILE"), " imports files and folders."),
  );
}

export async function searchView(state, signal) {
  if (!state.q?.trim()) {
    const isFiltered = FILTERS.some((name) => state[name]);
    const sessions = await sessionList(state);
    return sessions ?? (isFiltered ? nothingPasses(state, "No session passes") : firstSteps());
  }
  const load = (offset, options) =>
    source.search(state.q, filtersOf(state), offset, RESULTS_AT_ONCE, options);
  const first = await load(0, { signal });
  const areWeak = first.items.length && first.items.every(isWeak);
  const notes = areWeak ? [...first.notes, "Nothing matches well. These come nearest."] : first.notes;
  return [
    html("p", { class: "notes" }, notes.join(" ")),
    pages(first, load, (results) => results.map(resultRow)),
    !first.items.length && nothingPasses(state, "Nothing found"),
  ];
}
