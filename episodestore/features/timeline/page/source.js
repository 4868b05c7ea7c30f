// Where the data comes from: the page itself if it is a static export, or else the server.

import { byId } from "./elements.js";
import { serverSource } from "./server.js";
import { snapshotSource } from "./snapshot.js";

export const source = byId("data")
  ? snapshotSource(JSON.parse(byId("data").textContent))
  : serverSource;

/** Have the page load again all that it shows. */
export const announceChange = () => document.dispatchEvent(new Event("storechange"));
