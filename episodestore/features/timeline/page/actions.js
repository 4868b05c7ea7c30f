// What can be done with a session: go back to its source, export it, rename it and forget it.

import { NOT_READING, go } from "./address.js";
import { button, copyButton, html, openDialog, problem } from "./elements.js";
import { outwardLink } from "./prose.js";
import { announceChange, source } from "./source.js";

const EXPORTS = { markdown: "Markdown", json: "JSON", csv: "CSV" };

/** Cancel comes first, so that a stray Enter destroys nothing. */
function confirmThen(heading, content, verb, act) {
  const outcome = html("div");
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await act();
      dialog.close();
      announceChange();
    } catch (error) {
      outcome.replaceChildren(problem(error));
    }
  }
  const choices = [button("Cancel", () => dialog.close()), html("button", { class: "main" }, verb)];
  const buttons = html("div", { class: "actions" }, choices);
  const dialog = openDialog(heading, html("form", { onsubmit }, content, outcome, buttons));
}

function askToRename({ id, title }) {
  const field = html("input", { "aria-label": "Title", value: title, required: "" });
  confirmThen("Rename this session", field, "Save", () => source.rename(id, field.value));
  field.select();
}

function askToForget({ id, title }) {
  const warning = html("p", {}, `“${title ?? id}” will be erased from the store for good.`);
  confirmThen("Forget this session?", warning, "Forget for good", async () => {
    await source.forget(id);
    go(NOT_READING, { replace: true });
  });
}

export function sessionActions(session, canWrite) {
  const download = ([format, name]) =>
    html("a", { href: source.exportAddress(session.id, format), download: "" }, name);
  return html(
    "div",
    { class: "actions" },
    session.link && outwardLink(session.link, "Open the original ↗"),
    session.resume_command && copyButton("Copy the command to resume", session.resume_command),
    canWrite && button("Rename", () => askToRename(session)),
    canWrite && button("Forget", () => askToForget(session)),
    source.exportAddress && html("span", { class: "exports" }, "Export", Object.entries(EXPORTS).map(download)),
  );
}
