// One stream of updates for the whole page. "open" follows every connection, so that views can catch up.

import { signedIn, stream } from "./api.js";

const RETRY_MS = 2000;
const updates = new EventTarget();

export function listen(kinds, handler, signal) {
  for (const kind of kinds) updates.addEventListener(kind, (event) => handler(event.detail, kind), { signal });
}

export const announce = (kind, detail = {}) => updates.dispatchEvent(new CustomEvent(kind, { detail }));

async function follow(signal) {
  while (!signal.aborted && signedIn()) {
    try {
      for await (const [kind, data] of stream("GET", "/events", { signal })) announce(kind, data);
    } catch {
      // However it ended, the answer is to connect again.
    }
    if (!signal.aborted) announce("lost");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** A hidden tab lets go of its connection, since a browser opens only six to one host. */
export function connect() {
  let connection;
  const update = () => {
    connection?.abort();
    if (!document.hidden) follow((connection = new AbortController()).signal);
  };
  document.addEventListener("visibilitychange", update);
  update();
}
