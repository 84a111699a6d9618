import { get, send } from "../api.js";
import { approvalCard } from "../approval.js";
import { composer } from "../chat/composer.js";
import { message } from "../chat/message.js";
import { threadList } from "../chat/threads.js";
import { turn, TURN_UPDATES } from "../chat/turn.js";
import { fill, h } from "../dom.js";
import { listen } from "../live.js";
import { button, confirmed, empty, iconButton } from "../parts.js";

const PAGE = 20;
const STARTERS = ["What can you do?", "Remind me in an hour to stretch", "What do you know about me?"];

export default async function chat({ argument, signal }) {
  const id = argument || "main";
  const path = `/threads/${encodeURIComponent(id)}`;
  const [threads, live, title] = [threadList(id), turn(), h("h1.clip")];
  const [lines, cards] = [h(".lines", { role: "log", "aria-label": "Messages" }), h(".stack")];
  const writer = composer(id, () => refresh().then(() => (scroller.scrollTop = 0)));
  const earlier = button("Show earlier messages", () => refresh((limit *= 2)), "quiet");
  const greeting = empty(
    "chat",
    "How can I help?",
    h(
      "span.row.centre",
      STARTERS.map((text) => button(text, () => writer.suggest(text))),
    ),
  );
  const scroller = h(".conversation", h(".column", greeting, earlier, lines, live.element, cards));
  const drawn = new Map();
  let [limit, asked, waiting] = [PAGE, 0, ""];

  /** Lines that are there already are left alone, with their selection and their open tool calls. */
  function draw(messages) {
    const keys = messages.map((line) => `${line.id} ${line.content}`);
    for (const [key, node] of drawn) if (!keys.includes(key) && drawn.delete(key)) node.remove();
    let next = null;
    for (const [index, key] of [...keys.entries()].reverse()) {
      if (!drawn.has(key)) drawn.set(key, lines.insertBefore(message(messages[index]), next));
      next = drawn.get(key);
    }
  }

  async function refresh() {
    const mine = ++asked;
    const [{ messages, busy, more }, approvals] = await Promise.all([
      get(path, { limit, details: true }),
      get("/approvals"),
      threads.load(),
    ]);
    if (mine !== asked) return;
    draw(messages);
    fill(title, threads.draw(messages[0]?.content.slice(0, 80)));
    greeting.hidden = messages.length > 0 || id.startsWith("@");
    earlier.hidden = !more;
    live.show(busy);
    writer.showBusy(busy);
    const askedHere = messages.flatMap(({ details }) => details.approvals); // a job asks where the owner can answer
    const here = approvals.filter((approval) => approval.thread_id === id || askedHere.includes(approval.id));
    if (waiting !== (waiting = here.map((approval) => approval.id).join()))
      fill(
        cards,
        here.map((each) => approvalCard(each)),
      );
  }

  async function erase() {
    if (
      !(await confirmed(
        "Delete this conversation?",
        "It is erased from memory too, with all that was learnt from it.",
        "Delete",
      ))
    )
      return;
    await send("DELETE", path);
    if (id === "main") await refresh();
    else location.assign("#/chat");
  }

  function follow(data, kind) {
    if (data.thread_id !== id) return;
    if (live.element.hidden) refresh(); // a turn that began elsewhere
    live.update(data, kind);
  }

  listen(TURN_UPDATES, follow, signal);
  listen(["progress"], (data) => data.thread_id === "@models" && live.tell(data.text), signal); // a model's download
  listen(["open", "decided"], refresh, signal);
  listen(["reply"], (data) => (data.thread_id === id ? refresh() : threads.load()), signal);
  await refresh();

  const toggle = iconButton(
    "list",
    "Conversations",
    () => (toggle.ariaExpanded = element.classList.toggle("choosing")),
  );
  const element = h(
    ".chat",
    h("header.bar", toggle, title, iconButton("trash", "Delete this conversation", erase)),
    threads.element,
    scroller,
    id.startsWith("@")
      ? h("p.readonly", "This conversation belongs to another channel or to a job, so it is read-only here.")
      : writer.element,
  );
  threads.element.addEventListener(
    "click",
    ({ target }) => target.closest("a") && element.classList.remove("choosing"),
  );
  return element;
}
