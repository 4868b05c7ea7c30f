// Make elements. Strings only ever become text nodes or attributes' values, never markup.

const byId = (id) => document.getElementById(id);

const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
const svg = (tag, ...rest) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function fill(element, { style = {}, onclick, ...attributes }, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  if (onclick) element.addEventListener("click", onclick);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** A button that chooses a facet's value. Its id lets it keep the focus when it is drawn again. */
function choiceButton(facet, value, attributes, ...children) {
  const choice = {
    id: `${facet}:${value}`,
    "aria-pressed": chosen.get(facet) === value,
    onclick: () => choose(facet, value),
  };
  return html("button", { ...choice, ...attributes }, ...children);
}

/** Make a row of buttons one stop for Tab, with the arrow keys moving within it. */
function asOneTabStop(row) {
  const buttons = [...row.querySelectorAll("button")];
  const stopAt = (stop) => buttons.forEach((each) => (each.tabIndex = each === stop ? 0 : -1));
  stopAt(buttons[0]);
  row.addEventListener("focusin", ({ target }) => stopAt(target));
  row.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 };
    if (event.key in to && !event.altKey) {
      event.preventDefault();
      buttons[to[event.key]]?.focus();
    }
  });
  return row;
}
