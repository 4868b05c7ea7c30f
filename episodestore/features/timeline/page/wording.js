// Dates, counts and names, in words.

export const KINDS = {
  agent: "Coding agent",
  assistant: "Assistant chat",
  meeting: "Meeting",
  messenger: "Messenger",
  api: "Program",
};

const dateFormats = {};

/** With no zone, it is the browser's. */
export function useZone(zone) {
  const format = (options) =>
    new Intl.DateTimeFormat(undefined, { timeZone: zone ?? undefined, ...options });
  dateFormats.day = format({ dateStyle: "medium" });
  dateFormats.time = format({ timeStyle: "short" });
}

export const asDay = (moment) => dateFormats.day.format(new Date(moment));
export const asTime = (moment) => dateFormats.time.format(new Date(moment));
export const asMinute = (moment) => `${asDay(moment)}, ${asTime(moment)}`;
export const asPeriod = (first, last) => [...new Set([asDay(first), asDay(last)])].join(" – ");

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** A project is often a folder, whose last part says enough. */
export const projectName = (project) => project?.match(/^(?:\/|\w:\\).*?([^/\\]+)$/)?.[1] ?? project;

export const sourceName = ({ kind, format }) =>
  format ? `${KINDS[kind]} (${format})` : KINDS[kind];
