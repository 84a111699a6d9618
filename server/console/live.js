// One stream of updates for the whole page. "open" follows every connection, so that views can catch up.

import { signedIn, stream } from "./api.js";

const RETRY_MS = 2000;
const updates = new EventTarget();

export function listen(kinds, handler, signal) {
  for (const kind of kinds) updates.addEventListener(kind, (event) => handler(event.detail, kind), { signal });
}

export const announce = (kind, detail = {}) => updates.dispatchEvent(new CustomEvent(kind, { detail }));

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** For what changes without an update. The banner tells of a failure, so it is passed over here. */
export async function poll(load, milliseconds, signal) {
  await sleep(milliseconds);
  while (!signal.aborted) {
    if (!document.hidden) await load().catch(() => {});
    await sleep(milliseconds);
  }
}

async function follow(signal) {
  while (!signal.aborted && signedIn()) {
    try {
      for await (const [kind, data] of stream("GET", "/events", { signal })) announce(kind, data);
    } catch {
      // However it ended, the answer is to connect again.
    }
    if (!signal.aborted) announce("lost");
    await sleep(RETRY_MS);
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
