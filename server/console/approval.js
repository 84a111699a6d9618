// The card that asks for an approval. It shows every argument whole, since that is what will run.

import { post } from "./api.js";
import { h } from "./dom.js";
import { link, when } from "./format.js";
import { icon } from "./icons.js";
import { announce } from "./live.js";
import { button, meta, toast } from "./parts.js";

const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out the characters that could hide or reorder text. */
function visible(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
}

export function approvalCard(approval, { elsewhere = false } = {}) {
  const decide = (approve, always) => async (event) => {
    if (event.detail > 1) return; // a double click must not decide the next card, which moves into this one's place
    try {
      await post(`/approvals/${approval.id}`, { approve, always });
      toast(`${approve ? "Approved" : "Denied"} ${approval.tool}.`);
    } finally {
      announce("decided");
    }
  };
  const rows = Object.entries(approval.arguments).map(([name, value]) => [
    h("dt", visible(name)),
    h("dd", visible(value)),
  ]);
  return h(
    "article.card.approval.stack",
    { "aria-label": `Approval for ${approval.tool}` },
    h(".row", icon("approvals"), h("h3", "Allow ", h("code", approval.tool), "?")),
    rows.length > 0 && h("dl", rows),
    meta(
      `Asked because ${approval.reason}`,
      ["Expires ", when(approval.expires_at)],
      elsewhere && h("a", { href: link("chat", approval.thread_id) }, "See the conversation"),
    ),
    h(
      ".row",
      button("Approve", decide(true, false), "primary"),
      button("Deny", decide(false, false)),
      approval.scope && button(`Always allow for ${visible(approval.scope)}`, decide(true, true), "quiet"),
    ),
  );
}
