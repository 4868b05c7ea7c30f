// All the page's state is in the address, after the "#", so that it works from a file too.

export const FILTERS = ["project", "kind", "speaker", "since", "until"];
export const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));
export const NOT_READING = { session: null, episode: null, turn: null, mark: null };

export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const filtersOf = (state) => Object.fromEntries(FILTERS.map((name) => [name, state[name]]));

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
