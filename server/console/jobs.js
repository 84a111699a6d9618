// A list of jobs with their controls, runs and deliveries. Schedules and objectives are both made of it.

import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { link, moment, money, when } from "./format.js";
import { listen, poll } from "./live.js";
import { markdown } from "./markdown.js";
import { badge, button, confirmed, lazy, meta, toast } from "./parts.js";

const PAGE = 20;
const POLL_MS = 5000; // a run that starts, or ends in silence, sends no update

function runRow(run, job) {
  const delivery = run.delivery && badge(run.delivery, `Delivery: ${run.delivery}`);
  return h(
    ".run.stack.tight",
    h(
      ".row",
      badge(run.status),
      run.late && badge("late"),
      delivery,
      meta(
        run.slot && moment(run.slot),
        run.progress,
        job.action === "task" && h("a", { href: link("chat", run.thread_id) }, "See its work"),
      ),
    ),
    run.result && markdown(run.result, { links: !run.untrusted }),
    [run.error, run.delivery_error].map((error) => error && h("p.notice.bad.verbatim", error)),
  );
}

export async function control(job, action) {
  await post(`/jobs/${job.id}/${action}`);
  toast({ pause: "Paused.", resume: "Resumed.", run: "Started.", cancel: "Cancelled." }[action]);
}

export const cancelButton = (job, reload) =>
  button(
    "Cancel…",
    async () => (await confirmed("Cancel this job?", job.title, "Cancel it")) && control(job, "cancel").then(reload),
    "quiet",
  );

export function jobCard(job, state, facts, controls) {
  const runs = lazy("Runs and deliveries", async () => {
    const found = await get(`/jobs/${job.id}/runs`);
    return h(".branch", found.length ? found.map((run) => runRow(run, job)) : h("p.muted", "It has not run yet."));
  });
  const cutShort = job.text.length < 200 && job.text.startsWith(job.title.replace(/…$/, ""));
  const title = cutShort ? job.text : job.title;
  const grants = job.grants.map((grant) => grant.filter(Boolean).join(" for ")).join(", ");
  return h(
    "article.job.stack.tight",
    { "data-job": job.id },
    h(
      ".row.spread",
      h(".row.grow", h("h3", title), badge(state), job.untrusted && badge("untrusted")),
      h(".row", controls),
    ),
    job.text !== title && h("p.muted.verbatim", job.text),
    meta(...facts, job.budget_usd && `Budget ${money(job.budget_usd)}`, ["Made ", when(job.created_at)]),
    grants && h("p.small", `While it is active, it may use these without asking: ${grants}`),
    runs,
  );
}

/** Runs that were open stay open through a redraw, and the keyboard's focus stays on its job's control. */
function keepingPlace(list, redraw) {
  const controls = (card) => [...card.querySelectorAll("button, summary, a")];
  const again = (card) => list.querySelector(`[data-job="${card.dataset.job}"]`);
  const opened = [...list.querySelectorAll(".job:has(details[open])")];
  const focused = list.querySelector(".job:focus-within");
  const place = focused && controls(focused).indexOf(document.activeElement);
  redraw();
  for (const card of opened) again(card)?.querySelector("details").setAttribute("open", "");
  if (focused && again(focused)) controls(again(focused))[place]?.focus({ preventScroll: true });
}

/** `card(job, reload)` draws one. A card is drawn again only when its job has changed. */
export async function jobList(path, card, none, signal) {
  const [element, list] = [h(".stack"), h(".card.list")];
  const more = button("Show more", () => load((limit *= 4)), "quiet");
  let [limit, cards] = [PAGE, new Map()];
  async function load() {
    const jobs = await get(path, { limit });
    const entries = jobs.map((job) => [JSON.stringify(job), job]);
    const same = entries.map(([key]) => key).join() === [...cards.keys()].join();
    cards = new Map(entries.map(([key, job]) => [key, cards.get(key) ?? card(job, load)]));
    more.hidden = jobs.length < limit;
    if (same && element.children.length) return;
    keepingPlace(list, () => fill(element, jobs.length ? [fill(list, [...cards.values()]), more] : none));
  }
  await load();
  listen(["reply"], load, signal);
  poll(load, POLL_MS, signal);
  return element;
}
