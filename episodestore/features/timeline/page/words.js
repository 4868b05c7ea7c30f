// Find words in text, whatever their case, accents and punctuation.

const WORD = /[\p{L}\p{N}\p{M}]+(?:['’][\p{L}\p{N}\p{M}]+)*/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const PASSAGE_LENGTH = 280;
const PASSAGE_LEAD = 60;

export const folded = (text) =>
  text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'");

export const wordsOf = (text) => [...new Set(folded(text).match(WORD))];

/** Where `word` is in a folded `token`, or -1. It must start it, unless its script has no spaces. */
function placeIn(token, word) {
  return UNSPACED.test(word) ? token.indexOf(word) : token.startsWith(word) ? 0 : -1;
}

/** It finds the word in folded text. A word holds nothing that is special in a pattern. */
export const wordPattern = (word) =>
  new RegExp(UNSPACED.test(word) ? word : `(?<![\\p{L}\\p{N}])${word}`, "gu");

/** Pairs of a start and an end, in UTF-16 units. */
export function spansOf(text, words) {
  if (!words.length) return [];
  return [...text.matchAll(WORD)].flatMap(({ 0: token, index }) => {
    const plain = folded(token);
    const word = words.find((each) => placeIn(plain, each) >= 0);
    if (!word) return [];
    const start = UNSPACED.test(word) ? token.indexOf(word.normalize()) : -1;
    if (start < 0) return [[index, index + token.length]];
    return [[index + start, index + start + word.normalize().length]];
  });
}

/** The one of `candidates` whose text has the most of the words. */
export function richest(candidates, textOf, words) {
  const patterns = words.map(wordPattern);
  let best = { count: 0 };
  for (const candidate of candidates) {
    const text = folded(textOf(candidate));
    const count = patterns.filter((pattern) => text.search(pattern) >= 0).length;
    if (count > best.count) best = { count, candidate };
  }
  return best.candidate;
}

/** A search result's `snippet`, and its `highlights` in code points as the server counts them. */
export function passageOf(text, words) {
  const line = richest(text.split("\n"), String, words) ?? "";
  const first = text.indexOf(line) + (spansOf(line, words)[0]?.[0] ?? 0);
  const start = Math.max(0, first - PASSAGE_LEAD);
  let snippet = text.slice(start, start + PASSAGE_LENGTH);
  if (start) snippet = `…${snippet.replace(/^\S{0,20}\s/, "")}`;
  if (start + PASSAGE_LENGTH < text.length) snippet = `${snippet.replace(/\s\S{0,20}$/, "")}…`;
  const inCodePoints = (at) => [...snippet.slice(0, at)].length;
  return { snippet, highlights: spansOf(snippet, words).map((span) => span.map(inCodePoints)) };
}
