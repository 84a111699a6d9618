// The list of conversations.

import { get, randomId } from "../api.js";
import { fill, h } from "../dom.js";
import { link, when, words } from "../format.js";
import { iconButton, meta } from "../parts.js";

const titleOf = ({ thread_id, title }) => (thread_id === "main" ? "Main" : title || "New conversation");

export function threadList(current) {
  const list = h("nav", { "aria-label": "Conversations" });
  const start = iconButton("plus", "New conversation", () => location.assign(link("chat", `chat-${randomId()}`)));
  const item = (thread) =>
    h(
      "a",
      { href: link("chat", thread.thread_id), "aria-current": thread.thread_id === current && "page" },
      h("span.clip", titleOf(thread)),
      meta(thread.channel && thread.channel !== "local" && words(thread.channel), thread.time ? when(thread.time) : "Empty"),
    );

  /** Returns the title of the current one. */
  async function load() {
    const threads = await get("/threads", { background: false });
    const find = (id) => threads.find((thread) => thread.thread_id === id);
    for (const id of [current, "main"]) if (!find(id)) threads.unshift({ thread_id: id, title: id.startsWith("@") && id });
    const focused = list.contains(document.activeElement) && document.activeElement.hash;
    fill(list, [find("main"), ...threads.filter((thread) => thread !== find("main"))].map(item));
    [...list.children].find(({ hash }) => hash === focused)?.focus();
    return titleOf(find(current));
  }

  return { element: h("aside.threads", h("header", h("h2", "Conversations"), start), list), load };
}
