// What was worked on, by project, the newest first.

import { filtersOf, go, readingAddress } from "./address.js";
import { button, facts, html } from "./elements.js";
import { excerpt, nothingPasses, row, unmarked } from "./rows.js";
import { source } from "./source.js";
import { asDay, counted, projectName } from "./wording.js";

const TASKS_AT_ONCE = 40;
const MOST_FILES = 4;
const MOST_TASKS = 200; // the API's limit

function taskRow({ session_id, episode_id, topic, outcome, left_open, files, at }) {
  const names = files.slice(0, MOST_FILES).map((path) => path.split("/").at(-1)).join(", ");
  const others = files.length > MOST_FILES ? ` and ${files.length - MOST_FILES} more` : "";
  return row(
    readingAddress(session_id, { episode: episode_id }),
    topic,
    excerpt(unmarked(outcome)),
    left_open && excerpt(html("span", { class: "badge" }, "Left open"), unmarked(left_open)),
    facts(asDay(at), names && `Changed ${names}${others}`),
  );
}

function projectPart({ project, tasks }) {
  const heading = `${projectName(project) ?? "No project"} · ${counted(tasks.length, "task")}`;
  return [html("h2", { class: "label" }, heading), tasks.toReversed().map(taskRow)];
}

export async function digestView(state) {
  const limit = Number(state.tasks) || TASKS_AT_ONCE;
  const { projects, has_earlier } = await source.digest(filtersOf(state), limit);
  if (!projects.length) return nothingPasses(state, "No tasks");
  const earlier = () => go({ tasks: limit + TASKS_AT_ONCE }, { replace: true });
  const more = button("Include earlier tasks", earlier, { id: "earlier", class: "more" });
  const advice = html("p", { class: "notice" }, "Choose a period to see earlier tasks.");
  return [projects.map(projectPart), has_earlier && (limit < MOST_TASKS ? more : advice)];
}
