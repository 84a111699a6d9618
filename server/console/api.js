// The session lives in localStorage, which belongs to this origin alone; a cookie would go to other ports too.

const SESSION = "famulus.session";

export const signedIn = () => localStorage.getItem(SESSION) !== null;

export async function signIn(code) {
  const response = await fetch("/console/sign-in", { method: "POST", headers: { Authorization: `Bearer ${code}` } });
  const { session, detail } = await response.json();
  if (!session) throw new Error(detail);
  if (signedIn()) await post("/console/sign-out").catch(() => {});
  localStorage.setItem(SESSION, session);
}

export async function signOut() {
  await post("/console/sign-out").catch(() => {}); // with the server away, this browser still forgets the session
  localStorage.removeItem(SESSION);
  location.replace("/");
}

export async function request(method, path, { json, body, headers, signal } = {}) {
  const session = localStorage.getItem(SESSION);
  const response = await fetch(path, {
    method,
    signal,
    cache: "no-store",
    body: json ? JSON.stringify(json) : body,
    headers: { Authorization: `Bearer ${session}`, ...(json && { "Content-Type": "application/json" }), ...headers },
  }).catch(() => {
    throw new Error("Famulus cannot be reached; check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (localStorage.getItem(SESSION) === session) localStorage.removeItem(SESSION);
    dispatchEvent(new Event("signedout"));
  }
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The server answered ${response.status}.`);
}

export const send = async (method, path, json, headers) => (await request(method, path, { json, headers })).json();
export const get = (path, query) => send("GET", query ? `${path}?${new URLSearchParams(query)}` : path);
export const post = (path, json, headers) => send("POST", path, json, headers);

/** Yields [kind, data] for each server-sent event. EventSource cannot send a header. */
export async function* stream(method, path, options) {
  const response = await request(method, path, { ...options, headers: { Accept: "text/event-stream" } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (rest + chunk.value).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const parts = frame.match(/^event: (\w+)\ndata: (.*)$/s);
      if (parts) yield [parts[1], JSON.parse(parts[2])];
    }
  }
}

export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
