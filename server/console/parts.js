// The small pieces that pages are made of.

import { fill, h } from "./dom.js";
import { words } from "./format.js";
import { icon } from "./icons.js";

const TOAST_MS = 7000;
const TONES = {
  good: ["ok", "active", "completed", "sent", "done"],
  warn: ["waiting", "paused", "partial", "unknown", "dropped", "interrupted", "retrying", "untrusted", "late"],
  bad: ["failed", "failing"],
};

export function badge(state, label = words(state)) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(state)) ?? "plain";
  return h(`span.badge.${tone}`, label);
}

export const empty = (picture, title, ...hint) => h(".empty", icon(picture), h("h2", title), h("p", hint));
export const meta = (...items) =>
  h(
    ".meta",
    items.filter(Boolean).map((item) => h("span", item)),
  );
export const section = (title, ...children) => h("section.stack", h("h2", title), children);
export const stat = (label, value, ...more) => h(".card.stat", h("span.muted.small", label), h("strong", value), more);

export function toast(text, tone = "good") {
  const note = h(`.toast.${tone}`, text);
  document.querySelector(".toasts")?.append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** A handler that runs one at a time, and shows its failure. Disabling the control would drop the keyboard's focus. */
export function acting(action) {
  return async (event) => {
    const control = event.currentTarget;
    event.preventDefault();
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    try {
      await action(event);
    } catch (error) {
      toast(error.message, "bad");
    }
    control.ariaBusy = null;
  };
}

export const button = (label, action, kind) =>
  h("button", { type: "button", class: kind, onclick: acting(action) }, label);

export const iconButton = (name, label, action) =>
  h("button.quiet.square", { type: "button", "aria-label": label, title: label, onclick: acting(action) }, icon(name));

export function searchBox(label, value, search) {
  const field = h("input", { type: "search", value, placeholder: label, "aria-label": label, "data-focus": true });
  return h(
    "form.search",
    { role: "search", onsubmit: acting(() => search(field.value.trim())) },
    icon("search"),
    field,
  );
}

/** A disclosure whose content is fetched each time that it is opened. */
export function lazy(summary, load) {
  const content = h("div");
  const ontoggle = async ({ target }) => target.open && fill(content, await load());
  return h("details", { ontoggle }, h("summary", summary), content);
}

export function confirmed(title, consequence, verb) {
  const choices = h(
    "form.row.end",
    { method: "dialog" },
    h("button", "Keep it"),
    h("button.danger", { value: "yes" }, verb),
  );
  const dialog = h("dialog", { "aria-label": title }, h(".stack", h("h2", title), h("p.muted", consequence), choices));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
