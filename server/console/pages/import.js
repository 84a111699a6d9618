import { get, post, request, stream } from "../api.js";
import { fill, h } from "../dom.js";
import { link, when, words } from "../format.js";
import { icon } from "../icons.js";
import { poll } from "../live.js";
import { badge, button, meta, section } from "../parts.js";

const CHUNK_BYTES = 4_000_000;
const POLL_MS = 2000; // for an import that was started elsewhere
const KINDS = {
  auto: "Work out the kind",
  chatgpt: "ChatGPT export",
  claude: "Claude export",
  obsidian: "Obsidian vault",
  openclaw: "OpenClaw workspace",
  chat: "Chat in JSON Lines",
  memories: "Memories",
};

// These outlive the page, so that an import goes on while another page is open.
const progress = h(".stack", { "aria-live": "polite" });
const past = h("div");
let shown;

function row({ id, path, kind, state, updated, counts: { percent = 0, ...counts } }) {
  const running = state === "running";
  const tally = Object.entries(counts).map(([name, number]) => number > 0 && `${number.toLocaleString()} ${name}`);
  const control = running
    ? button("Cancel", () => post("/imports/cancel").then(listImports), "quiet")
    : h("a", { href: link("forget", `import:${id}`) }, "Forget…");
  return h(
    "article.stack.tight",
    h(".row.spread", h("h3", path.replace(/^upload:/, "")), badge(state)),
    running && h("progress", { max: 100, value: percent, "aria-label": path }),
    meta(KINDS[kind] ?? words(kind), when(updated), ...tally, control),
  );
}

async function listImports() {
  const imports = await get("/imports");
  if (shown === (shown = JSON.stringify(imports))) return;
  fill(past, imports.length > 0 && section("Imported so far", h(".card.list", imports.map(row))));
}

/** Calls `uploaded` once the server has the whole file, and no longer needs this tab. */
async function run(file, kind, uploaded) {
  const [bar, status, stopping] = [
    h("progress", { max: file.size || 1, value: 0, "aria-label": file.name }),
    h("p.verbatim.muted", "Uploading…"),
    new AbortController(),
  ];
  const { signal } = stopping;
  const cancel = button("Cancel", () => (bar.position < 0 ? post("/imports/cancel") : stopping.abort()));
  progress.prepend(h(".card.stack", h(".row.spread", h("h3", file.name), cancel), bar, status));
  try {
    do {
      const body = file.slice(bar.value, bar.value + CHUNK_BYTES);
      await request("PUT", `/imports/uploads/${encodeURIComponent(file.name)}?offset=${bar.value}`, { body, signal });
      bar.value += body.size;
    } while (bar.value < file.size);
    uploaded();
    bar.removeAttribute("value");
    fill(status, "Reading…");
    for await (const [event, data] of stream("POST", "/imports", { json: { kind, upload: file.name } })) {
      if (event === "error") throw new Error(data.detail);
      fill(status, data.text);
    }
  } catch (error) {
    status.replaceWith(h("p.notice.bad", signal.aborted ? "Cancelled." : error.message));
  }
  bar.remove();
  cancel.remove();
  await listImports();
}

export default async function importing({ signal }) {
  const kind = h(
    "select",
    { "aria-label": "Kind of file" },
    Object.entries(KINDS).map(([value, label]) => h("option", { value }, label)),
  );
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => take([...picker.files]) });
  async function take(files) {
    picker.value = "";
    const needed = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: needed.signal });
    const wanted = kind.value;
    try {
      for (const file of files) await run(file, wanted, () => file === files.at(-1) && needed.abort());
    } finally {
      needed.abort();
    }
  }
  function drop(event) {
    event.preventDefault();
    take([...event.dataTransfer.files]);
  }
  await listImports();
  poll(listImports, POLL_MS, signal);
  const zone = h(
    ".empty.dropzone",
    { ondrop: drop, ondragover: (event) => event.preventDefault() },
    icon("upload"),
    h("h2", "Bring your history"),
    h(
      "p",
      "Drop an export from ChatGPT or Claude, a zipped vault, or notes. Once it is uploaded, you can close this tab.",
    ),
    h(
      ".row.centre",
      kind,
      picker,
      button("Choose files", () => picker.click(), "primary"),
    ),
  );
  return [zone, progress, past];
}
