// Activity over time as columns, above the sessions of the chosen period.
// Days are the store's own, so every date here is read as UTC.

import { DAY, addressWith, filtersOf } from "./address.js";
import { byId, html } from "./elements.js";
import { nothingPasses, sessionList } from "./rows.js";
import { source } from "./source.js";
import { counted } from "./wording.js";

const FIRST_MONDAY = 4 * DAY;
const LEAST_COLUMN_WIDTH = 22;
const TICK_LETTER_WIDTH = 9;

const inUtc = (options) => new Intl.DateTimeFormat(undefined, { timeZone: "UTC", ...options }).format;
const dayName = inUtc({ dateStyle: "medium" });
const monthName = inUtc({ month: "short", year: "numeric" });
const yearName = inUtc({ year: "numeric" });
const quarterName = (time) => `Q${new Date(time).getUTCMonth() / 3 + 1} ${yearName(time)}`;

/** A unit of time numbers the bin that a moment is in, and says when a bin starts. */
function unitOfDays(name, days, origin = 0) {
  const binOf = (time) => Math.floor((time - origin) / (days * DAY));
  return { name, label: dayName, binOf, startOf: (bin) => origin + bin * days * DAY };
}

function unitOfMonths(name, months, label) {
  const monthOf = (date) => (date.getUTCFullYear() - 2000) * 12 + date.getUTCMonth();
  const binOf = (time) => Math.floor(monthOf(new Date(time)) / months);
  return { name, label, binOf, startOf: (bin) => Date.UTC(2000, bin * months) };
}

const UNITS = [
  unitOfDays("day", 1),
  unitOfDays("week", 7, FIRST_MONDAY),
  unitOfMonths("month", 1, monthName),
  unitOfMonths("quarter", 3, quarterName),
  unitOfMonths("year", 12, yearName),
  unitOfMonths("decade", 120, yearName),
  unitOfMonths("century", 1200, yearName),
  unitOfMonths("millennium", 12000, yearName),
];

function isoDay(time) {
  const [earliest, latest] = ["0001-01-01", "9999-12-31"].map(Date.parse);
  return new Date(Math.min(Math.max(time, earliest), latest)).toISOString().slice(0, 10);
}

function binned(activity, mostBins) {
  const times = activity.map(([day]) => Date.parse(day)).sort((a, b) => a - b);
  const spanIn = ({ binOf }) => binOf(times.at(-1)) - binOf(times[0]) + 1;
  const unit = UNITS.find((each) => spanIn(each) <= mostBins) ?? UNITS.at(-1);
  const first = unit.binOf(times[0]);
  const bins = Array.from({ length: spanIn(unit) }, (_, index) => ({
    label: unit.label(unit.startOf(first + index)),
    since: isoDay(unit.startOf(first + index)),
    until: isoDay(unit.startOf(first + index + 1) - DAY),
    count: 0,
  }));
  for (const [day, count] of activity) bins[unit.binOf(Date.parse(day)) - first].count += count;
  return { unit, bins };
}

function column({ label, since, until, count }, most, state) {
  if (!count) return html("span");
  const isChosen = state.since === since && state.until === until;
  const isOutside = since > (state.until ?? since) || until < (state.since ?? until);
  const name = `${label}: ${counted(count, "episode")}`;
  const attributes = {
    id: `column-${since}`,
    href: addressWith(isChosen ? { since: null, until: null } : { since, until }),
    class: isOutside ? "outside" : null,
    title: name,
    "aria-label": name,
    "aria-current": isChosen,
  };
  return html("a", attributes, html("span", { style: { height: `${(100 * count) / most}%` } }));
}

function activityChart(activity, state) {
  const width = byId("view").clientWidth - 32;
  const { unit, bins } = binned(activity, width / LEAST_COLUMN_WIDTH);
  const counts = bins.map((bin) => bin.count);
  const [most, total] = [Math.max(...counts), counts.reduce((a, b) => a + b)];
  const tickWidth = TICK_LETTER_WIDTH * Math.max(...bins.map(({ label }) => label.length + 1));
  const step = Math.min(bins.length, Math.ceil(tickWidth / (width / bins.length)));
  const ticks = bins
    .filter((_, index) => index % step === 0 && index + step <= bins.length)
    .map(({ label }) => html("span", { style: { "grid-column": `span ${step}` } }, label));
  const scale = `${counted(total, "episode")} by ${unit.name}, at most ${most.toLocaleString()}`;
  return html(
    "section",
    { class: "chart", style: { "--columns": bins.length } },
    html("h2", {}, "Activity ", html("small", {}, scale)),
    html("div", { class: "columns" }, bins.map((bin) => column(bin, most, state))),
    html("div", { class: step > 1 ? "ticks" : "ticks centred", "aria-hidden": true }, ticks),
  );
}

export async function timelineView(state) {
  // The chart ignores the period, so that no column moves when one is chosen.
  const always = { ...filtersOf(state), since: null, until: null };
  const [activity, sessions] = await Promise.all([source.activity(always), sessionList(state)]);
  return [
    activity.length && activityChart(activity, state),
    sessions ?? nothingPasses(state, "No sessions"),
  ];
}
