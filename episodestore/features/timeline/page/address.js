// All the page's state is in the address, after the "#", so that it works from a file too.

export const DAY = 86_400_000;
export const FILTERS = ["project", "kind", "speaker", "since", "until"];
export const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));
export const NOT_READING = { session: null, episode: null, turn: null, mark: null };

export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** On the page a period includes its last day. For a source, `until` is the day after. */
export function filtersOf(state) {
  const dayAfter = new Date(Date.parse(state.until) + DAY).toJSON()?.match(/^\d{4}-\d\d-\d\d/)?.[0];
  return { ...Object.fromEntries(FILTERS.map((name) => [name, state[name]])), until: dayAfter };
}

export function queryString(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return new URLSearchParams(given).toString();
}

export const addressWith = (changes) => `#${queryString({ ...currentState(), ...changes })}`;

export const readingAddress = (session, place) =>
  addressWith({ ...NOT_READING, session, ...place });

export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(addressWith(changes));
  else location.hash = addressWith(changes);
}
