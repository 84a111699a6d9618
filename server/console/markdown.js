// Markdown as elements. Only the parser's tokens are used, never its HTML: tags stay text, and no image is loaded.

import { h } from "./dom.js";
import { Lexer } from "./vendor/marked.js";

// Parsing is quadratic at worst, so text past either limit is shown as it is.
const LONGEST = 20_000;
const MOST_MARKS = 500; // of emphasis, in one paragraph
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };
const TAGS = { paragraph: "p", blockquote: "blockquote", list_item: "li", strong: "strong", em: "em", del: "del" };

/** A label can lie about where it leads, so the host stands beside it. */
function anchor(token, label) {
  const url = URL.parse(token.href);
  if (!["http:", "https:", "mailto:"].includes(url?.protocol)) return label;
  const honest = [url.href, url.origin, url.host].includes(token.text) || `mailto:${token.text}` === url.href;
  const attributes = { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" };
  return [h("a", attributes, label), !honest && h("span.host", ` (${url.host || url.pathname})`)];
}

/** Markdown would make 35 of 3~5, and 234 of 2*3*4. */
const isArithmetic = ({ type, raw }, before) =>
  type === "del" ? !raw.startsWith("~~") : type === "em" && /\d$/.test(before?.raw ?? "");

function build(token, links, before) {
  const inner = (tokens = token.tokens) => tokens.map((child, place) => build(child, links, tokens[place - 1]));
  if (isArithmetic(token, before)) return [token.raw[0], inner(), token.raw[0]];
  if (/^<br ?\/?>$/.test(token.raw)) return h("br"); // a table's cell has no other line break
  const row = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, { class: cell.align }, inner(cell.tokens))),
    );
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? inner() : token.text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
    case "escape":
      return token.text;
    case "br":
    case "hr":
      return h(token.type);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "codespan":
      return h("code", { dir: "ltr" }, token.text);
    case "code":
      return h("pre", { tabindex: 0, dir: "ltr" }, token.text);
    case "heading":
      return h(token.depth < 3 ? "h3" : "h4", inner());
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered && `${token.start}` }, inner(token.items));
    case "table":
      return h(
        ".scroll",
        h(
          "table",
          row("th", token.header),
          token.rows.map((cells) => row("td", cells)),
        ),
      );
    case "link":
      return links ? anchor(token, inner()) : inner();
    case "image":
      return `[image: ${token.text || token.href}]`;
    default:
      return TAGS[token.type] ? h(TAGS[token.type], inner()) : h(token.block ? "p.verbatim" : "span", token.raw);
  }
}

const isQuick = (text) =>
  text.length <= LONGEST && text.split("\n\n").every((part) => part.split(/\*+|_+|~+/).length <= MOST_MARKS);

export function markdown(text, { links = true } = {}) {
  try {
    if (isQuick(text)) {
      const blocks = Lexer.lex(text, { gfm: true, breaks: true }).map((token) => build(token, links));
      const prose = h(".prose", blocks);
      for (const block of prose.children) block.dir ||= "auto"; // a reply may mix Arabic and English
      return prose;
    }
  } catch {
    // It is nested too deeply for the stack.
  }
  return h(".verbatim", { dir: "auto" }, text);
}
