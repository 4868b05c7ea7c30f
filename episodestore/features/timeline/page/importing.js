// Import the files that are dropped or chosen, and say what the store has yet to do.

import { button, byId, html, openDialog, problem } from "./elements.js";
import { announceChange, source } from "./source.js";
import { counted } from "./wording.js";

const BACKLOG_PAUSE_MS = 3000;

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

/** The line stays when the work is done, since taking it away would move the page. */
function backlogNotice(backlog) {
  const notice = html("p", { class: "notice" });
  function show(waiting) {
    notice.textContent = waiting
      ? `Search by meaning is catching up on ${counted(waiting, "turn")}.`
      : "Search by meaning has caught up.";
    if (waiting) setTimeout(refresh, BACKLOG_PAUSE_MS);
  }
  async function refresh() {
    const status = notice.isConnected && (await source.status().catch(() => null));
    if (status) show(status.backlog);
  }
  show(backlog);
  return notice;
}

function failuresNotice(failures) {
  const summary = html("summary", {}, `${counted(failures.length, "file")} could not be imported`);
  const notes = failures.map(({ path, error }) => fileNote({ path, reason: error }));
  return html("details", { class: "notice" }, summary, html("ul", {}, notes));
}

export function drawHealth({ backlog, failures = [] }) {
  const notices = [backlog && backlogNotice(backlog), failures.length && failuresNotice(failures)];
  byId("health").replaceChildren(...notices.filter(Boolean));
}
