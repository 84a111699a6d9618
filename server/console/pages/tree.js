import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, link, when, words } from "../format.js";
import { button, empty, lazy, meta } from "../parts.js";

const PAGE = 50;

const summary = (node) =>
  h(
    ".stack.tight",
    node.text ? h("p.verbatim", node.text) : h("p.muted", "No summary has been written yet."),
    meta(
      node.written && ["Written ", when(node.written)],
      node.stale > 0 && `${count(node.stale, "change")} to take in`,
      node.entity && h("a", { href: link("graph", node.entity) }, "Show in the graph"),
    ),
  );

function branch(node) {
  const title = [h("strong", words(node.title)), h("span.clip.muted", node.text)];
  return lazy(title, async () => h(".branch", summary(node), !node.entity && (await children(node.key))));
}

async function children(key, list = h("div"), limit = PAGE) {
  const { children: nodes } = await get("/memory/tree", { key, limit });
  if (!nodes.some((node) => node.entity)) nodes.sort((one, other) => one.key.localeCompare(other.key));
  return fill(
    list,
    nodes.map(branch),
    nodes.length === limit && button("Show more", () => children(key, list, limit * 4), "quiet"),
  );
}

export default async function tree() {
  const [{ node }, branches] = await Promise.all([get("/memory/tree", { limit: 1 }), children("root")]);
  if (!node)
    return empty("list", "No summaries yet", "They grow from what you tell Famulus: by person, topic and month.");
  return h(".card.tree.stack", h("h2", "Everything"), summary(node), branches);
}
