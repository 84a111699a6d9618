import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, link, moment } from "../format.js";
import { badge, empty, meta, searchBox } from "../parts.js";

function marked(text, query) {
  const terms = query.match(/[\p{L}\p{N}]{3,}/gu);
  if (!terms) return text;
  return text
    .split(new RegExp(`(?<![\\p{L}\\p{N}])(${terms.join("|")})`, "iu"))
    .map((part, index) => (index % 2 ? h("mark", part) : part));
}

function passage(hit, query) {
  const source = hit.thread_id.startsWith("@import:")
    ? hit.source
    : h("a", { href: link("chat", hit.thread_id) }, hit.source);
  return h(
    "article.stack.tight",
    h("p.verbatim", { dir: "auto" }, marked(hit.text, query)),
    meta(hit.speaker, moment(hit.time), ["Source: ", source], hit.untrusted && badge("untrusted")),
  );
}

export default async function search({ argument }) {
  const found = h(".stack", { "aria-live": "polite" });
  async function show(query) {
    if (!query)
      return fill(
        found,
        empty(
          "search",
          "Search everything",
          "Conversations, mail, notes and imports, ranked as Famulus itself recalls them.",
        ),
      );
    const { results } = await get("/memory/search", { q: query, max_chars: 8000 });
    if (!results.length) return fill(found, empty("search", "Nothing matches", "Try other words, a name or a date."));
    fill(
      found,
      h("p.muted.small", `${count(results.length, "passage")}, best first`),
      h(
        ".card.list",
        results.map((hit) => passage(hit, query)),
      ),
    );
  }
  await show(argument);
  const box = searchBox("Search memory", argument, (query) => {
    history.replaceState(null, "", link("search", query));
    return show(query);
  });
  return [box, found];
}
