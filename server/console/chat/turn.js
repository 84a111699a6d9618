// The turn that is under way: its tool calls, and the answer as it streams.

import { fill, h } from "../dom.js";
import { markdown } from "../markdown.js";
import { toolCall } from "./message.js";

export const TURN_UPDATES = ["thinking", "text", "tool", "result", "stalled"];

export function turn() {
  const tools = h(".tools");
  const [draft, note] = [h("div"), h(".meta", { role: "status" })];
  const element = h(
    "article.message.draft",
    { hidden: true },
    tools,
    draft,
    note,
    h(".dots", { role: "img", "aria-label": "Working" }, h("i"), h("i"), h("i")),
  );
  let [text, calls, frame] = ["", [], 0];

  function write(now) {
    text = now;
    cancelAnimationFrame(frame);
    // Only the finished reply has had a tainted turn's links defused.
    frame = requestAnimationFrame(() => fill(draft, text && markdown(text, { links: false })));
  }

  function update(data, kind) {
    element.hidden = false;
    if (kind === "text") return write(text + data.text);
    if (kind === "thinking" || kind === "stalled") return write(kind === "stalled" ? data.text : "");
    if (kind === "tool") calls.push({ name: data.text, arguments: data.arguments });
    const ended = kind === "result" && calls.find((call) => call.name === data.tool && call.result === undefined);
    if (ended) Object.assign(ended, { result: data.text, failed: data.failed });
    fill(tools, calls.map(toolCall));
  }

  function show(busy) {
    element.hidden = !busy;
    if (busy) return;
    calls = [];
    fill(tools);
    fill(draft);
    fill(note);
    write("");
  }

  return { element, update, show, tell: (news) => fill(note, news) };
}
