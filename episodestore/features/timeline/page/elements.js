// Make elements. Strings only ever become text nodes or attributes' values, never markup.

export const byId = (id) => document.getElementById(id);

export function html(tag, { style = {}, ...attributes } = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const button = (label, onclick, attributes) =>
  html("button", { type: "button", onclick, ...attributes }, label);

export const problem = (error) => html("p", { class: "notice bad", role: "alert" }, error.message);

export const nothing = (heading, ...advice) =>
  html("div", { class: "nothing" }, html("h2", { role: "status" }, heading), advice);

export const facts = (...parts) =>
  html("p", { class: "facts" }, parts.filter(Boolean).map((part) => html("bdi", {}, part)));

export function copyButton(label, text) {
  const control = button(label, async () => {
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch {
      prompt("Copy this:", text); // plain HTTP from another machine has no clipboard
    }
    setTimeout(() => (control.textContent = label), 1500);
  });
  return control;
}

/** A button that gives way to what `load` makes, which may end with another such button. */
export function moreButton(label, load) {
  const control = button(label, show, { class: "more" });
  async function show() {
    control.disabled = true;
    try {
      const part = html("div", { tabindex: -1 }, await load());
      control.replaceWith(part);
      part.focus({ preventScroll: true });
    } catch (error) {
      control.before(problem(error));
      control.disabled = false;
    }
  }
  return control;
}

/** `load(cursor)` gives `{items, next}`, of which `first` is the first; `draw` makes the rows. */
export function pages(first, load, draw) {
  const rest = async () => pages(await load(first.next), load, draw);
  return [draw(first.items), first.next != null && moreButton("Show more", rest)];
}

export function openDialog(heading, ...content) {
  const attributes = { "aria-label": heading, onclose: () => dialog.remove() };
  const dialog = html("dialog", attributes, html("h2", {}, heading), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
