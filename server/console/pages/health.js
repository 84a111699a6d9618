import { get } from "../api.js";
import { h } from "../dom.js";
import { count, link, when, words } from "../format.js";
import { badge, meta, section, stat } from "../parts.js";

const OUTCOMES = {
  failed: "Not delivered",
  unknown: "May not have arrived",
  dropped: "Went stale",
  waiting: "Trying again",
};

const rows = (items, none) => h(".card.list", items.length ? items : h("p.muted", none));

const states = (named) =>
  Object.entries(named).map(([name, state]) =>
    h(
      ".stack.tight",
      h(".row.spread", h("h3", words(name)), state === "ok" ? badge("ok", "Working") : badge("failing")),
      state !== "ok" && h("p.muted.verbatim", state),
    ),
  );

const failure = ({ channel, address, state, attempts, error, thread_id, time, text }) =>
  h(
    "article.stack.tight",
    h(".row.spread", h("h3", `${words(channel)} to ${address}`), badge(state, OUTCOMES[state])),
    h("p.verbatim", text),
    error && h("p.notice.bad.verbatim", error),
    meta(
      when(time),
      attempts > 0 && count(attempts, "retry", "retries"),
      h("a", { href: link("chat", thread_id) }, "See the conversation"),
    ),
  );

export default async function health() {
  const [{ channels, services, queues, tools, missing }, failures] = await Promise.all([
    get("/health"),
    get("/outbox/failures"),
  ]);
  const lacking = Object.entries(missing).map(([name, need]) =>
    h(".stack.tight", h("h3", words(name)), h("p.muted", String(need))),
  );
  return [
    h(
      ".stats",
      stat("Messages to answer", queues.messages),
      stat("Deliveries queued", queues.deliveries),
      stat("Approvals waiting", queues.approvals),
      stat("Tools", tools.length),
    ),
    section(
      "Channels",
      rows(states(channels), "No channel is set up. Run famulus init to add Telegram, email or SMS."),
    ),
    section("Failed deliveries", rows(failures.map(failure), "No delivery has failed.")),
    h(
      ".grid",
      section("Background services", rows(states(services), "None is running.")),
      section("Not set up", rows(lacking, "Every pack has what it needs.")),
    ),
  ];
}
