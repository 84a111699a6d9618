import { get } from "../api.js";
import { h } from "../dom.js";
import { count, link, money } from "../format.js";
import { empty, section, stat } from "../parts.js";

const RANGES = [7, 30, 90];
const shortDay = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
const share = (part, whole) => ({ "--share": whole ? Math.min(part / whole, 1) : 0 });
const compact = (number) => number.toLocaleString(undefined, { notation: "compact" });
const meter = (part, whole) => h(".meter", h("i", { style: share(part, whole) }));

function byDay(rows) {
  const days = rows.map(({ day, cost }) => ({ label: shortDay.format(Date.parse(day)), cost }));
  const top = Math.max(...days.map(({ cost }) => cost));
  const bar = ({ label, cost }) => h("li", { style: share(cost, top) }, h("i"), h("span", `${label}: ${money(cost)}`));
  return h(
    ".card.chart",
    h(
      ".scale",
      { "aria-hidden": "true" },
      [top, top / 2, 0].map((cost) => h("span", money(cost))),
    ),
    h("ol.bars", { "aria-label": "Cost by day" }, days.map(bar)),
    h(
      ".days",
      { "aria-hidden": "true" },
      [0, days.length >> 1, -1].map((index) => h("span", days.at(index).label)),
    ),
  );
}

function breakdown(rows, field) {
  const top = Math.max(...rows.map(({ cost }) => cost));
  const row = (each) =>
    h(
      ".stack.tight",
      h(".row.spread", h("span.clip.grow", each[field]), h("strong", money(each.cost))),
      meter(each.cost, top),
      h(
        "span.muted.small",
        `${count(each.calls, "call")}, ${compact(each.input_tokens)} tokens in, ${compact(each.output_tokens)} out`,
      ),
    );
  return h(".card.list", rows.toSorted((one, other) => other.cost - one.cost).map(row));
}

export default async function spending({ argument }) {
  const days = RANGES.find((range) => range === Number(argument)) ?? 30;
  const { today, cap, by_day, by_model, by_source } = await get("/usage", { days });
  const range = (length) =>
    h("a", { href: link("spending", length), "aria-current": length === days && "page" }, `${length} days`);
  const total = sum(by_day, "cost");
  return [
    h("nav.tabs", { "aria-label": "Range" }, RANGES.map(range)),
    h(
      ".stats",
      stat(`Today, of ${money(cap)}`, money(today), meter(today, cap)),
      stat(`Last ${days} days`, money(total)),
      stat("Average a day", money(total / days)),
      stat("Calls", sum(by_day, "calls").toLocaleString()),
    ),
    by_model.length
      ? [
          section("By day", byDay(by_day)),
          h(
            ".grid",
            section("By model", breakdown(by_model, "model")),
            section("By source", breakdown(by_source, "source")),
          ),
        ]
      : empty("spending", "Nothing spent", "Every model call and paid tool is counted here."),
  ];
}
