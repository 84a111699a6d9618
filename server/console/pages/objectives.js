import { h } from "../dom.js";
import { cancelButton, jobCard, jobList } from "../jobs.js";
import { markdown } from "../markdown.js";
import { empty } from "../parts.js";

const UNDER_WAY = ["pending", "running", "waiting"];

function card(job, reload) {
  const facts = [
    job.last_run?.progress,
    job.status === "waiting" && h("a", { href: "#/approvals" }, "Waits for your approval"),
  ];
  const element = jobCard(job, job.status, facts, UNDER_WAY.includes(job.status) && cancelButton(job, reload));
  if (job.result) element.lastChild.before(markdown(job.result, { links: !job.last_run.untrusted }));
  if (job.error) element.lastChild.before(h("p.notice.bad.verbatim", job.error));
  return element;
}

export default function objectives({ signal }) {
  const none = empty(
    "work",
    "No objectives yet",
    "Ask in the chat for longer work: “In the background, compare three heat pumps.”",
  );
  return jobList("/objectives", card, none, signal);
}
