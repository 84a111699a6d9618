// One line of a conversation, with its files and its tool calls.

import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";
import { badge, button, meta } from "../parts.js";

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const KEEP_URL_MS = 60_000;

/** The type is never the file's own word: a blob of HTML or SVG would run as this origin if it were opened. */
async function addressOf(file, type) {
  const content = await (await request("GET", `/files/${file.id}`)).blob();
  const address = URL.createObjectURL(new Blob([content], { type }));
  setTimeout(() => URL.revokeObjectURL(address), KEEP_URL_MS);
  return address;
}

function attached(file) {
  const label = [icon("file"), h("span", file.name)];
  if (!file.id) return h("span.chip", label);
  const save = async () =>
    h("a", { href: await addressOf(file, "application/octet-stream"), download: file.name }).click();
  const chip = button(label, save, "chip");
  if (PICTURES.includes(file.media_type)) {
    addressOf(file, file.media_type).then((src) => fill(chip, h("img", { src, alt: file.name })));
  }
  return chip;
}

/** A call with no result yet is still running. */
export function toolCall({ name, arguments: given, result, failed, held }) {
  const state =
    result === undefined
      ? h("span.spinner", { role: "img", "aria-label": "running" })
      : icon(held ? "approvals" : failed ? "close" : "check");
  return h(
    failed ? "details.tool.failed" : "details.tool",
    h("summary", state, h("code", name), held && badge("waiting", "Needed approval"), h("span.clip", given)),
    h("pre", given),
    result && h("pre", result),
  );
}

export function message({ role, content, time, details }) {
  const { speaker, untrusted, failed, question, files, tools } = details;
  const mine = role === "user";
  // A card asks the question, so its wording is folded away. What comes before it, such as a receipt, is not.
  const said = content.slice(0, content.length - question.length);
  const body = mine ? h(".verbatim.bubble", { dir: "auto" }, said) : said && markdown(said);
  const warning = untrusted && badge("untrusted", mine ? "Not your words" : "Read outside text");
  return h(
    `article.message.${role}`,
    tools.map(toolCall),
    failed ? h(".notice.bad", body) : body,
    question && h("details.tool", h("summary", "The question as it was asked"), markdown(question)),
    files.length > 0 && h(".row", files.map(attached)),
    meta(speaker, when(time), warning),
  );
}
