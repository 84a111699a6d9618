import { get } from "../api.js";
import { approvalCard } from "../approval.js";
import { fill, h } from "../dom.js";
import { listen } from "../live.js";
import { empty } from "../parts.js";

export default async function approvals({ signal }) {
  const list = h(".stack");
  let shown;
  async function load() {
    const waiting = await get("/approvals");
    if (shown === (shown = waiting.map(({ id }) => id).join())) return;
    const none = empty(
      "approvals",
      "Nothing is waiting",
      "Famulus asks here before it sends, spends, runs or deletes.",
    );
    fill(list, waiting.length ? waiting.map((each) => approvalCard(each, { elsewhere: true })) : none);
  }
  listen(["open", "reply", "decided"], load, signal);
  await load();
  return list;
}
