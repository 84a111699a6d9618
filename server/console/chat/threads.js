// The list of conversations.

import { get, randomId } from "../api.js";
import { fill, h } from "../dom.js";
import { link, when, words } from "../format.js";
import { button, iconButton, meta } from "../parts.js";

const PAGE = 25;
let limit = PAGE; // it outlives the list, which is made again for each conversation

const titleOf = ({ thread_id, title }) => (thread_id === "main" ? "Main" : title || "New conversation");

export function threadList(current) {
  const list = h("nav", { "aria-label": "Conversations" });
  const start = iconButton("plus", "New conversation", () => location.assign(link("chat", `chat-${randomId()}`)));
  const more = button("Show more", () => load((limit *= 4)), "quiet");
  const item = (thread) =>
    h(
      "a",
      { href: link("chat", thread.thread_id), "aria-current": thread.thread_id === current && "page" },
      h("span.clip", titleOf(thread)),
      meta(thread.channel && thread.channel !== "local" && words(thread.channel), thread.time && when(thread.time)),
    );

  let [known, opening] = [[], ""];

  async function load() {
    known = await get("/threads", { background: false, limit });
    more.hidden = known.length < limit;
    draw();
  }

  /** Returns the current one's title. If it is too old for the list, or a job's, `text` stand in. */
  function draw(text = opening) {
    opening = text;
    const threads = [...known];
    const find = (id) => threads.find((thread) => thread.thread_id === id);
    for (const id of [current, "main"])
      if (!find(id)) threads.unshift({ thread_id: id, title: id === current && opening });
    const focused = list.contains(document.activeElement) && document.activeElement.hash;
    fill(list, [find("main"), ...threads.filter((thread) => thread !== find("main"))].map(item));
    [...list.children].find(({ hash }) => hash === focused)?.focus();
    return titleOf(find(current));
  }

  return { element: h("aside.threads", h("header", h("h2", "Conversations"), start), list, more), load, draw };
}
