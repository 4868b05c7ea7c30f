// Import the files that are dropped or chosen, and say what the store has yet to do.

import { button, byId, html, openDialog, problem } from "./elements.js";
import { announceChange, source } from "./source.js";
import { counted } from "./wording.js";

const fileNote = ({ path, reason }) => html("li", {}, html("bdi", {}, path), `: ${reason}`);

function importReport({ conversations, turns, errors, skipped, notes }) {
  const added = `Added ${counted(conversations.added, "conversation")} and ${counted(turns.added, "turn")}.`;
  const known = turns.unchanged ? ` ${counted(turns.unchanged, "turn")} already stored.` : "";
  return html(
    "div",
    {},
    html("p", {}, added + known),
    html("ul", { class: "bad" }, errors.map(fileNote)),
    html("ul", {}, [...skipped, ...notes].map(fileNote)),
  );
}

async function importFiles(files) {
  if (!files.length) return;
  const bars = files.map(() => html("progress", { value: 0 }));
  const parts = files.map((file, index) => [html("h3", {}, file.name), bars[index]]);
  const close = html("div", { class: "actions" }, button("Close", () => dialog.close()));
  const dialog = openDialog("Import", html("div", { "aria-live": "polite" }, parts), close);
  for (const [index, bar] of bars.entries()) {
    // Once all is sent, the bar only says that the server is at work.
    const onProgress = (share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value"));
    bar.replaceWith(await source.importFile(files[index], onProgress).then(importReport, problem));
  }
  if (!dialog.isConnected) document.body.appendChild(dialog).showModal();
  announceChange();
}

export function acceptFiles() {
  byId("import").hidden = false;
  byId("import").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => {
    importFiles([...target.files]);
    target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") importFiles([...event.dataTransfer.files]);
    });
  }
}

export function healthNotices({ backlog = 0, failures = [] }) {
  const waiting = `Search by meaning is still catching up on ${counted(backlog, "turn")}.`;
  const failed = failures.map(({ path, error }) => fileNote({ path, reason: error }));
  const summary = html("summary", {}, `${counted(failed.length, "file")} could not be imported`);
  return [
    backlog && html("p", { class: "notice" }, waiting),
    failed.length && html("details", { class: "notice" }, summary, html("ul", {}, failed)),
  ];
}
