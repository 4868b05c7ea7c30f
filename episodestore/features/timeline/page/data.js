// The conversations, the stretches of time that charts count them in, and the reader's choices.
// Times are already shifted to the store's zone, so they are all read as UTC.

const { themes, sessions, images } = JSON.parse(document.getElementById("data").textContent);

const DAY = 86_400_000;
const MOST_BINS = 64;
const COLOURED_THEMES = 8;
const MOODS = ["positive", "neutral", "negative"];

function dateFormat(options) {
  return new Intl.DateTimeFormat(undefined, { timeZone: "UTC", ...options }).format;
}
const asDay = dateFormat({ dateStyle: "medium" });
const asMinute = dateFormat({ dateStyle: "medium", timeStyle: "short" });
const asHour = dateFormat({ weekday: "short", hour: "numeric" });
const asShortDay = dateFormat({ month: "short", day: "numeric" });
const asMonth = dateFormat({ month: "short", year: "numeric" });
const asYear = dateFormat({ year: "numeric" });

/** A unit of time numbers the bin that a moment is in, and says when a bin starts. */
function evenUnit(name, length, tick, label, origin = 0) {
  const binOf = (time) => Math.floor((time - origin) / length);
  return { name, tick, label, binOf, startOf: (bin) => origin + bin * length };
}

function monthlyUnit(name, months, label) {
  const monthOf = (date) => (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
  const binOf = (time) => Math.floor(monthOf(new Date(time)) / months);
  return { name, tick: label, label, binOf, startOf: (bin) => Date.UTC(1970, bin * months) };
}

const FIRST_MONDAY = 4 * DAY;
const UNITS = [
  evenUnit("hour", DAY / 24, asHour, asMinute),
  evenUnit("day", DAY, asShortDay, asDay),
  evenUnit("week", 7 * DAY, asShortDay, (time) => `Week of ${asDay(time)}`, FIRST_MONDAY),
  monthlyUnit("month", 1, asMonth),
  monthlyUnit("quarter", 3, asMonth),
  monthlyUnit("year", 12, asYear),
  monthlyUnit("decade", 120, asYear),
  monthlyUnit("two centuries", 2400, asYear),
];

const episodes = sessions.flatMap((session) => session.episodes);
const firstTime = episodes.reduce((time, { at }) => Math.min(time, at), episodes[0]?.at ?? 0);
const lastTime = episodes.reduce((time, { at }) => Math.max(time, at), firstTime);
const unit = UNITS.find(({ binOf }) => binOf(lastTime) - binOf(firstTime) < MOST_BINS);
const binCount = unit.binOf(lastTime) - unit.binOf(firstTime) + 1;
const binStart = (bin) => unit.startOf(unit.binOf(firstTime) + bin);

for (const session of sessions) {
  for (const episode of session.episodes) {
    episode.session = session;
    episode.project = session.project;
    episode.bin = unit.binOf(episode.at) - unit.binOf(firstTime);
  }
}

/** The chosen value of each facet: an episode's `theme`, `mood`, `project` or `bin`. */
const chosen = new Map();

function choose(facet, value) {
  if (chosen.get(facet) === value) chosen.delete(facet);
  else chosen.set(facet, value);
  document.dispatchEvent(new Event("choice"));
}

/** A facet's own chart ignores its choice, so that its other values stay within reach. */
function passing(candidates, ignoredFacet) {
  const tests = [...chosen].filter(([facet]) => facet !== ignoredFacet);
  return candidates.filter((episode) => tests.every(([facet, value]) => episode[facet] === value));
}

function containing(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return episodes.filter((episode) => words.every((word) => textOf(episode).includes(word)));
}

function textOf(episode) {
  const { session, topic, summary, theme, turns } = episode;
  return (episode.text ??= [
    ...[session.id, session.title, session.project, topic, summary, themes[theme]?.label],
    ...turns.flatMap((turn) => [turn.name, turn.text]),
    ...turns.flatMap((turn) => turn.images.flatMap((image) => [image.caption, image.text])),
  ].join("\n").toLowerCase());
}

/** Pairs of a facet's value and its number of episodes, the commonest first. */
function tally(some, facet) {
  const counts = new Map();
  for (const { [facet]: value } of some) {
    if (value !== null) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function perBin(some) {
  const counts = new Array(binCount).fill(0);
  for (const { bin } of some) counts[bin] += 1;
  return counts;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

function themeColour(theme) {
  return `var(--theme-${theme !== null && theme < COLOURED_THEMES ? theme : "other"})`;
}
