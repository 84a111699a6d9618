"""Markdown in each channel's form, and in pieces that fit."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.plain import cut, flatten
from agent.taint import URL
from channels.telegram.markup import MOST_ENTITIES, render
from tests.kit.telegram import check_text


def marked(piece):
    wide = piece["text"].encode("utf-16-le")
    return [(e["type"], wide[2 * e["offset"] :][: 2 * e["length"]].decode("utf-16-le")) for e in piece["entities"]]


def test_markdown_becomes_entities():
    (piece,) = render("# 🦉 Plan\n\n**bold** `a<b` [site](https://a.example/$x) [file](notes.md)")
    assert {("bold", "bold"), ("code", "a<b"), ("text_link", "site")} <= set(marked(piece))
    assert [entity["url"] for entity in piece["entities"] if "url" in entity] == ["https://a.example/$x"]


@pytest.mark.parametrize(
    "text",
    [
        *("<div>\nhello\n</div>", "List<int> a", "$HOME/$USER", "a || b || c", "(~$5) or (~$6)", "2*3*4 = 24"),
        *("in __init__.py", "https://a.example/_next_/__main__/x and https://a.example/?v=_a-b_-c"),
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert [piece["text"] for piece in render(text)] == [text]


def test_a_step_goes_on_below_its_code_block():
    (piece,) = render("1. Run 🦉:\n\n   ```sh\n   ls -l\n   ```\n\n   **Then** wait.\n2. _See https://a.example/x_")
    assert piece["text"] == "1. Run 🦉:\nls -l\nThen wait.\n2. See https://a.example/x\n"
    assert marked(piece) == [("pre", "ls -l"), ("bold", "Then"), ("italic", "See https://a.example/x")]


@pytest.mark.parametrize(
    ("written", "end"),
    [
        ("| Hotel |\n|---|\n| [Ritz](https://a.example/R_(x)) |", "Ritz \n\nRitz: https://a.example/R_(x)"),
        ("Call [the desk](tel:+15550100).", "Call the desk.\n\nthe desk: tel:+15550100"),
        ("Sources:\n\n[1]: https://a.example/1", "Sources:\n\n1: https://a.example/1"),
        ("[a](https://a.example/?b=1&c=2) [b](#top) `c[0](d)`", "a b c[0](d)"),
        ("```\n[a](https://a.example/\ufdd0)\n```", "[a](https://a.example/\ufffd)"),
    ],
)
def test_no_link_loses_its_target(written, end):
    assert render(written)[0]["text"].endswith(end)


def test_a_long_line_is_split_between_words():
    written = "🦉 word " * 500 + f"https://a.example/{'x' * 300} end"
    assert [word for piece in render(written) for word in piece["text"].split()] == written.split()


PARTS = st.sampled_from(["**", "_", "`", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "<", "$", "||", " ", "🦉", "word"])


@settings(max_examples=50)
@given(st.lists(PARTS, max_size=25), st.sampled_from([1, 150]))
def test_every_piece_of_any_markup_fits_telegram(parts, times):
    text = "".join([" start ", *parts]) * times
    pieces = render(text)
    for piece in pieces:
        check_text(piece)
    kept = "".join(piece["text"] for piece in pieces)
    assert "```" in text or kept.count("🦉") == text.count("🦉")  # a fence's first line names a language


STYLES = {"": "{}", "bold": "**{}**", "code": "`{}`", "pre": "\n```\n{}\n```\n", "text_link": "[{}](https://a.example)"}
RUNS = st.tuples(
    st.sampled_from([*STYLES]), st.sampled_from([1, 3, 700]), st.sampled_from([" ", "🦉", " é "]), st.integers(1, 2)
)


@settings(max_examples=40)
@given(st.lists(RUNS, min_size=1, max_size=6), st.sampled_from([" ", "\n\n"]), st.booleans())
def test_words_keep_their_order_and_their_style_across_telegrams_pieces(runs, joint, crowded):
    numbers, written, styled = iter(range(10**6)), [], dict.fromkeys(STYLES, "")
    for style, length, gap, times in [*runs, ("bold", 1, " ", 150 * crowded)]:
        for _ in range(times):
            words = gap.join(f"w{next(numbers)}" for _ in range(length))
            written.append(STYLES[style].format(words))
            styled[style] += words
    pieces = render(joint.join(written))
    for piece in pieces:
        check_text(piece)
        assert len(piece["entities"]) <= MOST_ENTITIES
    assert bare(piece["text"] for piece in pieces) == bare(f"w{n}" for n in range(next(numbers)))
    for style in filter(None, STYLES):
        assert bare(text for piece in pieces for kind, text in marked(piece) if kind == style) == bare(styled[style])


def bare(texts):
    return re.sub(r"[^w\d]", "", "".join(texts))


def test_markdown_is_flattened():
    written = (
        "# Plan\n\n3. **Buy** `a_b`\n   - [shop](https://a.example)\n\n|a|b|\n|-|-|\n|2*3*4|~~5~~|\n\n```\n*x* <b>\n```"
    )
    assert flatten(written) == "Plan\n\n3. Buy a_b\n  - shop (https://a.example)\n\na | b\n2*3*4 | ~5~\n\n*x* <b>"


@given(st.lists(st.sampled_from(["http", "://", "&#58;//", "&#46;", "\\.", ".", "ab", "**", "`", "[", "](", ")", " "])))
def test_no_markup_makes_a_link_in_an_untrusted_text(parts):
    text = flatten("".join(parts), untrusted=True)
    assert not URL.search(text) and not re.search(r"\w\.[a-z]{2}", text)


@given(st.lists(st.sampled_from("ab \n🦉")).map("".join), st.integers(2, 12))
def test_cutting_loses_nothing_and_breaks_no_short_word(text, limit):
    pieces = cut(text, limit)
    assert all(0 < len(piece) <= limit for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    if all(len(word) <= limit // 2 for word in text.split()):
        assert " ".join(pieces).split() == text.split()
