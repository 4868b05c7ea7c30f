// One of the page's two sources of data: the server's API. `snapshot.js` is the other.

import { queryString } from "./address.js";

const NO_ANSWER = "The server does not answer. Is `episode-store serve` still running?";
const NO_TOKEN = "Open the address that `episode-store serve` printed, with its token.";

const apiAddress = (path, parameters = {}) => `api/${path}?${queryString(parameters)}`;

function refusal(status, body) {
  const cause = status === 401 ? NO_TOKEN : (body?.error ?? `The server answered ${status}.`);
  return Object.assign(new Error(cause), { isMissing: status === 404 });
}

async function call(path, parameters, options) {
  const response = await fetch(apiAddress(path, parameters), options).catch(() => {
    throw new Error(NO_ANSWER);
  });
  const body = await response.json().catch(() => null);
  if (!response.ok) throw refusal(response.status, body);
  return body;
}

/** `fetch` cannot tell how much of a body is sent. */
function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", apiAddress("import", { name: file.name }));
    request.responseType = "json";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error("It could not be sent. A folder must be zipped."));
    request.onload = () =>
      request.status < 300
        ? resolve(request.response)
        : reject(refusal(request.status, request.response));
    request.send(file);
  });
}

const episodePath = (id) => `episodes/${encodeURIComponent(id)}`;

export const serverSource = {
  status: () => call("status"),
  search: (q, filters, offset, top_k, options) =>
    call("search", { q, offset, top_k, ...filters }, options),
  sessions: (filters, after, limit) => call("sessions", { after, limit, ...filters }),
  session: (id) => call("session", { id }),
  episodes: (id, range) => call("session/episodes", { id, trees: true, ...range }),
  related: (id) => call(`${episodePath(id)}/related`),
  digest: (filters, limit) => call("digest", { limit, ...filters }),
  topics: (filters, offset, limit) => call("topics", { offset, limit, ...filters }),
  topic: (id, filters, offset, limit) =>
    call(`${episodePath(id)}/topic`, { offset, limit, ...filters }),
  activity: (filters) => call("activity", filters),

  // Only a server has these.
  exportAddress: (id, format) => apiAddress("session/export", { id, format }),
  forget: (id) => call("session", { id }, { method: "DELETE" }),
  rename(id, title) {
    const headers = { "Content-Type": "application/json" };
    return call("session", { id }, { method: "PATCH", headers, body: JSON.stringify({ title }) });
  },
  importFile: upload,
};
