import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memory.faults import Fault
from tests.kit.news import fits_discord, x_length
from tools.fetching import Page
from tools.packs.newsletter import formats, writing
from tools.packs.newsletter.issue import Issue, Story
from tools.packs.newsletter.items import Item
from tools.packs.newsletter.parsing import parse
from tools.packs.newsletter.ranking import merge, select
from tools.packs.newsletter.text import clean_link, plain

NOW = 1_800_000_000
PIECES = [*"\\*_~|#&$<>[]()`!@＠/:.-+=1 \n\u200b\u202e\ud800語😀", "evil", "com", "https://", "&lt;", "everyone", "1. "]
hostile = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
long = st.builds(lambda text, times: text * times, hostile, st.sampled_from([1, 1, 200]))


def issue_of(hook, headline, takeaway, stories=1):
    headline, takeaway = plain(headline, writing.HEADLINE_CHARS) or "x", plain(takeaway, writing.TAKEAWAY_CHARS)
    story = Story(headline, takeaway, "https://news.example/1", "s" * writing.SOURCES_CHARS)
    return Issue(1, "News", NOW, plain(hook, writing.HOOK_CHARS), [story] * stories)


@given(hostile)
def test_plain_text_holds_nothing_that_a_client_would_act_on(text):
    assert not re.search(r"[@＠<>\[\]`\n\u200b\u202e]|://|\w\.[a-z]{2}|[#$][a-z]|(^|\s)/\w", plain(text, 100))


@pytest.mark.parametrize("text", ["GPT-5.1 costs $40M (or 3.5%)", "C# and I/O: 8B/70B, e.g. café", "語言 模型"])
def test_ordinary_words_are_left_alone(text):
    assert plain(text, 100) == text


@given(hostile, hostile, hostile)
def test_markdown_shows_any_words_as_they_are(hook, headline, takeaway):
    issue = issue_of(hook, headline, takeaway)
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(formats.markdown(issue))
    assert {block.tag for block in blocks} == {"h1", "p", ""}
    spans = [span for block in blocks for span in block.children or ()]
    assert [span.type for span in spans if span.type != "text"] == [
        "strong_open",
        "link_open",
        "link_close",
        "strong_close",
    ]
    shown = [span.content for span in spans]
    assert all(words in shown for words in (issue.hook, issue.stories[0].headline, issue.stories[0].takeaway) if words)


@given(long, long, long, st.booleans())
def test_the_fullest_issue_fits_discord_and_x(hook, headline, takeaway, link):
    issue = issue_of(hook, headline, takeaway, 10)
    assert fits_discord(formats.discord(issue)) and 0 < x_length(formats.x_post(issue, link=link)) <= 280


@pytest.mark.parametrize(
    ("link", "clean"),
    [
        ("https://A.example/a_(b)?id=1&UTM_source=x&ref=y#part", "https://a.example/a_%28b%29?id=1#part"),
        ("https://a.example/x) <b>", "https://a.example/x%29%20%3Cb%3E"),
        ("https://bücher.example/é", "https://xn--bcher-kva.example/%C3%A9"),
        ("javascript:alert(1)", ""),
        ("https://bank.example@evil.example/", ""),
        ("https://a.example)(/", ""),
        ("https://a.example/" + "x" * 600, ""),
    ],
)
def test_links(link, clean):
    assert clean_link(link) == clean


def item(title, source="a", summary="", hours=1, votes=0):
    return Item(
        source, title, f"https://{source}.example/{title.replace(' ', '-')}", summary, NOW - hours * 3600, votes
    )


@pytest.mark.parametrize(
    ("one", "other", "distinct"),
    [
        ("Lab releases an open model for code", "(News) Lab Releases Open Model For Code!", 1),
        (
            "Lab releases its open weights model for code review",
            "Lab releases new open weights model for code review",
            1,
        ),
        (
            "Lab opens weights of large vision language model Finch 3.1",
            "Lab opens weights of large vision language model Finch 3.2",
            2,
        ),
        ("Lab releases a model", "Lab withdraws a model", 2),
    ],
)
def test_titles_that_are_nearly_the_same(one, other, distinct):
    assert len(merge([item(one), item(other, "b")])) == distinct


def test_ranking_prefers_the_relevant_the_corroborated_and_the_novel():
    items = [
        item("Chairs said to be plain"),
        item("AI writes poems", hours=100),
        item("AI sorts parcels"),
        item("Robots dance tango again"),
        item("AI robots fold laundry"),
        item("AI robots fold laundry", "b"),
    ]
    found = select(items, [item("Robots dance tango").mark], ["AI", "robot"], 5, NOW)
    assert [each.items[0].title for each in found.chosen] == [
        "AI robots fold laundry",
        "AI sorts parcels",
        "AI writes poems",
    ]
    assert len(select(items, [], ["any"], 5, NOW).chosen) == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_feed_as_it_is_really_served(encoding):
    text = (
        f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n<rss version="2.0"><channel>'
        "<item><title>Café R&amp;D & more &#8217;26</title><link>/post</link><description>"
        "&lt;p&gt;One&lt;/p&gt;&lt;p&gt;two"
        "&lt;script&gt;bad()&lt;/script&gt;</description></item><item><title>No link</title></item></channel></rss>"
    )
    (found,) = parse("feed", "blog", Page("https://blog.example/feed", 200, "text/xml", text.encode(encoding)))
    assert (found.title, found.url, found.summary) == ("Café R&D & more ’26", "https://blog.example/post", "One two")


def test_a_body_that_names_a_file_is_not_a_feed(tmp_path):
    (path := tmp_path / "feed.xml").write_text('<rss version="2.0"><channel></channel></rss>')
    with pytest.raises(Fault, match="not an RSS"):
        parse("feed", "blog", Page("https://blog.example/feed", 200, "text/xml", bytes(path)))


def test_entries_that_share_a_page_or_have_no_title_are_news():
    entries = "".join(
        f"<item><link>https://a.example/{link}</link><{tag}>{words}</{tag}></item>"
        for link, tag, words in (
            ("changes#dark", "title", "Dark mode"),
            ("changes#export", "title", "Faster exports"),
            ("post", "description", "Bees are back"),
            ("post#ref=rss", "title", "The same post"),
        )
    )
    found = parse("feed", "a", Page("https://a.example/", 200, "", f"<rss><channel>{entries}</channel></rss>".encode()))
    assert [each.items[0].title for each in merge(found)] == ["Dark mode", "Faster exports", "Bees are back"]
