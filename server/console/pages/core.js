import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { when, words } from "../format.js";
import { announce } from "../live.js";
import { acting, meta, toast } from "../parts.js";

const HINTS = {
  human: "Who you are",
  persona: "How Famulus should come across",
  active_projects: "What you are working on",
  active_goal: "The one thing to keep in view",
  preferences: "How you like things done",
  current_focus: "What matters this week",
};

function editor(block) {
  const field = h(
    "textarea",
    { id: block.label, rows: 5, placeholder: HINTS[block.label], dir: "auto", oninput: show },
    block.text,
  );
  const [status, save] = [h("div"), h("button.primary", "Save")];
  function show() {
    const length = [...field.value].length;
    save.disabled = field.value === block.text || length > block.max_chars;
    const room = h(length > block.max_chars ? "span.over" : "span", `${length} of ${block.max_chars}`);
    fill(status, meta(room, block.time && [`${words(block.author)}, `, when(block.time)]));
  }
  async function store() {
    const { detail } = await send("PUT", `/memory/blocks/${block.label}`, { text: field.value, was: block.text });
    block = (await get("/memory/blocks")).find(({ label }) => label === block.label);
    if (field.value.trim() === block.text) field.value = block.text;
    toast(detail);
    announce("decided"); // the rules may have turned it into an approval
    show();
    field.focus();
  }
  show();
  return h(
    "form.card.stack",
    { onsubmit: acting(store) },
    h("h2", h("label", { for: block.label }, words(block.label))),
    field,
    h(".row.spread", status, save),
  );
}

export default async function core() {
  const blocks = await get("/memory/blocks");
  return [
    h("p.muted", "These are in every prompt. Famulus never changes a line that you wrote."),
    h(".grid", blocks.map(editor)),
  ];
}
