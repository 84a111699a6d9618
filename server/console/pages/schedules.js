import { when, words } from "../format.js";
import { cancelButton, control, jobCard, jobList } from "../jobs.js";
import { badge, button, empty } from "../parts.js";

function card(job, reload) {
  const act = (label, action) => button(label, () => control(job, action).then(reload));
  const last = job.last_run;
  const facts = [
    words(job.when),
    job.state === "active" && job.next_run && ["Next ", when(job.next_run)],
    last && badge(last.status, `Last run: ${last.status}`),
    last?.delivery_error && badge(last.delivery, `Delivery: ${last.delivery}`),
  ];
  const controls = [
    act("Run now", "run"),
    job.state === "paused" ? act("Resume", "resume") : act("Pause", "pause"),
    cancelButton(job, reload),
  ];
  return jobCard(job, job.state, facts, controls);
}

export default function schedules({ signal }) {
  const none = empty("work", "Nothing is scheduled", "Ask in the chat: “Every weekday at 8, send me a briefing.”");
  return jobList("/schedules", card, none, signal);
}
