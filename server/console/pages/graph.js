import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, when, words } from "../format.js";
import { picture } from "../graph/picture.js";
import { badge, button, empty, iconButton, meta, searchBox } from "../parts.js";

const FIRST = matchMedia("(width < 48rem)").matches ? 20 : 50; // any more, and their names are too small to read
const LISTED = 10;

const swatch = (kind) => h("i.swatch", { "data-kind": kind });

const factRow = (fact) =>
  h(
    ".stack.tight",
    h(fact.current ? "p" : "p.past", fact.text),
    h("q.muted.small", fact.quote),
    meta(when(fact.time), !fact.current && "No longer so"),
  );

export default async function graph({ argument }) {
  const asked = Number(argument) && get(`/memory/graph/${Number(argument)}`);
  const [{ entities, relationships, total }, first] = await Promise.all([
    get("/memory/graph", { limit: FIRST }),
    asked,
  ]);
  if (!entities.length)
    return empty("memory", "The graph is empty", "People, places and projects appear here as you talk about them.");
  const [drawing, panel] = [picture(open), h("aside.card.panel.stack", { "aria-live": "polite" })];
  const choice = ({ id, kind, label, mentions }) =>
    button([swatch(kind), h("span.clip.grow", label), h("span.muted.small", mentions)], () => open(id), "quiet choice");
  let wanted;

  function overview() {
    drawing.choose((wanted = undefined));
    const kinds = [...new Set(entities.map(({ kind }) => kind))].sort();
    fill(
      panel,
      h("h2", "Most mentioned"),
      h(
        "p.muted.small",
        `${entities.length} of ${count(total, "entity", "entities")} are drawn at first. `,
        "Open one to bring in its neighbours.",
      ),
      h("div", entities.slice(0, LISTED).map(choice)),
      h(
        ".row.small.muted",
        kinds.map((kind) => h("span", swatch(kind), " ", words(kind))),
      ),
    );
  }

  async function open(id) {
    const found = await get(`/memory/graph/${(wanted = id)}`);
    if (wanted === id) show(id, found);
  }

  function show(id, { entities: named, facts, aliases, summary, quotes }) {
    const entity = named.find((each) => each.id === id);
    const others = aliases.filter((alias) => !entity.label.startsWith(alias));
    drawing.add(named, facts, id);
    drawing.choose(id);
    fill(
      panel,
      h(".row.spread", h("h2.grow", entity.label), iconButton("close", "Back to all", overview)),
      meta(
        [swatch(entity.kind), " ", words(entity.kind)],
        count(entity.mentions, "mention"),
        others.length && `Also ${others.join(", ")}`,
        entity.untrusted && badge("untrusted"),
      ),
      summary && h("p.verbatim", summary),
      facts.length > 0 && [h("h3", "Facts"), facts.map(factRow)],
      h("h3", "Latest mentions"),
      quotes.map(({ text, time }) => h(".stack.tight", h("q", text), meta(when(time)))),
    );
    if (panel.isConnected) panel.scrollTop = 0;
  }

  async function find(q) {
    if (!q) return overview();
    const { entities: found } = await get("/memory/graph", { q });
    if (found.length === 1) return open(found[0].id);
    fill(panel, h("h2", found.length ? "Which one?" : "Nothing goes by that name"), h("div", found.map(choice)));
  }

  drawing.add(entities, relationships);
  if (first) show(Number(argument), first);
  else overview();
  return h(".explorer", drawing.element, searchBox("Find an entity", "", find), panel);
}
