// An episode's turns: speech as prose, and runs of tool work folded away.

import { html } from "./elements.js";
import { marked, prose } from "./prose.js";
import { asMinute, counted } from "./wording.js";

const ROLE_NAMES = { user: "User", assistant: "Assistant" };

const isWork = ({ role }) => role === "tool" || role === "system";

function figure({ url, caption, text }) {
  const image = html("img", { src: url, alt: caption ?? text ?? "An image", loading: "lazy" });
  return html("figure", {}, image, caption && html("figcaption", {}, caption));
}

function speech(turn, previous, words) {
  const time = asMinute(turn.timestamp);
  const goesOn = previous?.role === turn.role && previous.name === turn.name;
  const isLater = !previous || asMinute(previous.timestamp) !== time;
  const speaker = html("bdi", {}, turn.name ?? ROLE_NAMES[turn.role]);
  return html(
    "div",
    { class: `turn ${turn.role}`, id: `turn-${turn.position}` },
    (isLater || !goesOn) && html("p", { class: "speaker" }, speaker, isLater && html("time", {}, time)),
    prose(turn, words),
    turn.images.map(figure),
  );
}

function work(turns, wordsIn) {
  const nameOf = ({ role, name, content }) => name ?? (role === "tool" ? content.split(/\s/, 1)[0] : role);
  const names = [...new Set(turns.map(nameOf))].join(", ");
  const steps = turns.map((turn) =>
    html(
      "div",
      { id: `turn-${turn.position}` },
      turn.tree ? prose(turn, wordsIn(turn)) : html("pre", {}, marked(turn.content, wordsIn(turn))),
      turn.images.map(figure),
    ),
  );
  const summary = html("summary", {}, `${counted(turns.length, "step")}: ${names}`);
  return html("details", { class: "work" }, summary, steps);
}

/** `wordsIn(turn)` gives the words to mark in it. */
export function turnNodes(turns, wordsIn) {
  const runs = [];
  for (const turn of turns) {
    if (isWork(turn) && runs.length && isWork(runs.at(-1)[0])) runs.at(-1).push(turn);
    else runs.push([turn]);
  }
  let previous;
  return runs.map((run) => {
    if (isWork(run[0])) return work(run, wordsIn);
    const node = speech(run[0], previous, wordsIn(run[0]));
    previous = run[0];
    return node;
  });
}
