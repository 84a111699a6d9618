import { get, post, request, stream } from "../api.js";
import { fill, h } from "../dom.js";
import { when, words } from "../format.js";
import { icon } from "../icons.js";
import { badge, button, meta, section } from "../parts.js";

const CHUNK_BYTES = 4_000_000;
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

async function listImports() {
  const row = ({ path, kind, state, updated, counts }) =>
    h(
      "article.stack.tight",
      h(".row.spread", h("h3", path), badge(state)),
      meta(KINDS[kind] ?? words(kind), when(updated), ...Object.entries(counts).map(([name, number]) => number > 0 && `${number.toLocaleString()} ${name}`)),
    );
  const imports = await get("/imports");
  fill(past, imports.length > 0 && section("Imported so far", h(".card.list", imports.map(row))));
}

async function run(file, kind) {
  const [bar, status, stopping] = [h("progress", { max: file.size || 1, value: 0, "aria-label": file.name }), h("p.verbatim.muted", "Uploading…"), new AbortController()];
  const { signal } = stopping;
  const cancel = button("Cancel", () => (bar.position < 0 ? post("/imports/cancel") : stopping.abort()));
  progress.prepend(h(".card.stack", h(".row.spread", h("h3", file.name), cancel), bar, status));
  try {
    do {
      const body = file.slice(bar.value, bar.value + CHUNK_BYTES);
      await request("PUT", `/imports/uploads/${encodeURIComponent(file.name)}?offset=${bar.value}`, { body, signal });
      bar.value += body.size;
    } while (bar.value < file.size);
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

export default async function importing() {
  const kind = h("select", { "aria-label": "Kind of file" }, Object.entries(KINDS).map(([value, label]) => h("option", { value }, label)));
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => take([...picker.files]) });
  async function take(files) {
    picker.value = "";
    for (const file of files) await run(file, kind.value);
  }
  function drop(event) {
    event.preventDefault();
    take([...event.dataTransfer.files]);
  }
  await listImports();
  const zone = h(
    ".empty.dropzone",
    { ondrop: drop, ondragover: (event) => event.preventDefault() },
    icon("upload"),
    h("h2", "Bring your history"),
    h("p", "Drop an export from ChatGPT or Claude, a zipped vault, or notes. Keep this tab open until it is done."),
    h(".row.centre", kind, picker, button("Choose files", () => picker.click(), "primary")),
  );
  return [zone, progress, past];
}
