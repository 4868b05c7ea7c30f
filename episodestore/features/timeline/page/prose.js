// A turn's text as nodes, from the tree that `markdown.py` makes.

import { copyButton, html } from "./elements.js";
import { spansOf } from "./words.js";

/** `letters` is a string, or an array of code points if that is what the spans count. */
export function withMarks(letters, spans, tidy = String) {
  const text = (start, end) => [...letters.slice(start, end)].join("");
  let done = 0;
  const nodes = spans.flatMap(([start, end]) => {
    const before = tidy(text(done, start));
    done = end;
    return [before, html("mark", {}, text(start, end))];
  });
  return [...nodes, tidy(text(done))];
}

export const marked = (text, words) => withMarks(text, spansOf(text, words));

export function outwardLink(href, ...children) {
  const attributes = { href, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//i.test(href) ? html("a", attributes, children) : children;
}

function proseNode(node, words) {
  if (typeof node === "string") return marked(node, words);
  const [tag, attributes, ...nodes] = node;
  const children = nodes.map((child) => proseNode(child, words));
  switch (tag) {
    case "a":
      return outwardLink(attributes.href, children);
    case "pre": {
      const bar = html("div", {}, html("span", {}, attributes.language), copyButton("Copy", nodes[0]));
      return html("div", { class: "code" }, bar, html("pre", {}, children));
    }
    case "table":
      return html("div", { class: "table" }, html("table", {}, children));
    default:
      // A turn's headings rank below the page's own.
      return html(tag.replace(/^h([1-3])$/, (_, rank) => `h${+rank + 2}`), attributes, children);
  }
}

export function prose({ tree, content }, words) {
  const nodes = (tree ?? [["p", {}, content]]).map((node) => proseNode(node, words));
  return html("div", { class: "prose", dir: "auto" }, nodes);
}
