import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { acting, button, confirmed } from "../parts.js";

const KINDS = { phrase: "A phrase", person: "A person", thread: "A conversation", import: "An import" };
const HINTS = {
  phrase: "Whole words",
  person: "Their name",
  thread: "Its id, such as main",
  import: "Its path or number",
};

function receipt({ messages, still_in: left, ...derived }) {
  const made = Object.entries(derived)
    .filter(([, number]) => number)
    .map(([name, number]) => `, ${number} ${name.replaceAll("_", " ")}`);
  return h(
    ".card.stack",
    h("h2", "Forgotten"),
    h("p", `Erased ${count(messages, "message")}`, made, "."),
    left.length > 0 && [
      h("p.muted", "Famulus never rewrites these files, so they may still hold it:"),
      h("pre", left.join("\n")),
    ],
  );
}

export default async function forget({ argument }) {
  const outcome = h("div", { "aria-live": "polite" });
  const what = h(
    "select",
    { "aria-label": "What to forget" },
    Object.entries(KINDS).map(([value, label]) => h("option", { value }, label)),
  );
  const text = h("input.grow", { required: true, maxlength: 1000, "aria-label": "Words or name", "data-focus": true });

  async function preview() {
    const wish = { what: what.value, text: text.value };
    const { messages, examples } = await post("/memory/forget", { ...wish, preview: true });
    async function erase() {
      if (
        !(await confirmed(
          `Forget “${wish.text}”?`,
          `This erases ${count(messages, "message")} and all that was derived. It cannot be undone.`,
          "Forget",
        ))
      )
        return;
      fill(outcome, receipt(await post("/memory/forget", { ...wish, confirm: true })));
    }
    const heading = h(
      ".row.spread",
      h("h2", count(messages, "message matches", "messages match")),
      button("Forget…", erase, "danger"),
    );
    fill(
      outcome,
      h(
        ".card.list",
        heading,
        examples.map((example) => h("p.verbatim", example)),
      ),
    );
  }

  function edited() {
    text.placeholder = HINTS[what.value];
    fill(outcome);
  }

  // An address such as #/forget/import:3 shows what matches. It never erases.
  const [, kind = "phrase", given = ""] = argument.match(/^(phrase|person|thread|import):(.+)$/) ?? [];
  [what.value, text.value] = [kind, given];
  edited();
  if (given) await preview();
  return [
    h(
      "p.muted",
      "Forgetting erases messages for good, with the facts, summaries and indexes made from them. ",
      "You see what matches first.",
    ),
    h("form.row", { onsubmit: acting(preview), oninput: edited }, what, text, h("button.primary", "Find")),
    outcome,
  ];
}
