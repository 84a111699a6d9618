// Where a message is written. What was typed stays there until the server has stored it.

import { post, randomId } from "../api.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { acting, iconButton, toast } from "../parts.js";

const MOST_BYTES = 20_000_000;
const MOST_FILES = 10;
const drafts = new Map(); // by thread, and in memory only

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, media_type: file.type, content: reader.result.split(",").at(-1) });
    reader.onerror = () => reject(new Error(`${file.name} could not be read; attach it again.`));
    reader.readAsDataURL(file);
  });

export function composer(thread_id, onSent) {
  let files = [];
  let key = randomId(); // so that sending again, after an answer was lost, starts no second turn
  const chips = h(".row");
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const field = h("textarea", {
    rows: 1,
    placeholder: "Write a message, or /help",
    "aria-label": "Message",
    dir: "auto",
    "data-focus": true,
  });
  const stop = iconButton("stop", "Stop", () => post("/message", { content: "/stop", thread_id, async_mode: true }));

  function edited() {
    key = randomId();
    drafts.set(thread_id, field.value);
  }

  function hold(now) {
    files = now;
    edited();
    const remove = (file) =>
      iconButton("close", `Remove ${file.name}`, () => hold(files.filter((other) => other !== file)));
    fill(
      chips,
      files.map((file) => h("span.chip", icon("file"), h("span", file.name), remove(file))),
    );
  }

  function attach(more) {
    const all = [...files, ...more];
    picker.value = "";
    if (all.length <= MOST_FILES && all.reduce((sum, file) => sum + file.size, 0) <= MOST_BYTES) hold(all);
    else toast("A message takes at most 10 files, of 20 MB together; Memory › Import takes larger ones.", "bad");
  }

  async function submit() {
    const [typed, sending] = [field.value, files];
    if (!typed.trim() && !sending.length) return;
    const message = { content: typed.trim() || "See what I attached.", thread_id, async_mode: true, source: "console" };
    const headers = { "Idempotency-Key": key };
    if (sending.length) message.files = await Promise.all(sending.map(encoded));
    await post(sending.length ? "/message/files" : "/message", message, headers);
    if (field.value.startsWith(typed)) field.value = field.value.slice(typed.length);
    hold(files.filter((file) => !sending.includes(file)));
    onSent();
  }

  function takeFiles(event) {
    const { files: given, types } = event.clipboardData ?? event.dataTransfer;
    // Word and Excel copy a picture of the selection along with its text.
    const isText = event.clipboardData && types.includes("text/plain") && types.includes("text/html");
    if (!given.length || isText) return;
    event.preventDefault();
    attach(given);
  }

  const element = h(
    "form.composer",
    { onsubmit: acting(submit), onpaste: takeFiles, ondrop: takeFiles, ondragover: (event) => event.preventDefault() },
    chips,
    h(
      ".entry",
      picker,
      iconButton("clip", "Attach files", () => picker.click()),
      field,
      stop,
      h("button.primary.square", { "aria-label": "Send" }, icon("send")),
    ),
  );
  field.value = drafts.get(thread_id) ?? "";
  field.addEventListener("input", edited);
  field.addEventListener("keydown", (event) => {
    const onScreenKeys = matchMedia("(hover: none)").matches; // they have no Shift+Enter, so Enter starts a line
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || onScreenKeys) return;
    event.preventDefault();
    element.requestSubmit();
  });

  function suggest(text) {
    field.value = text;
    edited();
    field.focus();
  }

  return { element, suggest, showBusy: (busy) => (stop.hidden = !busy) };
}
