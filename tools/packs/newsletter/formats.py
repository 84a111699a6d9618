"""An issue in each destination's form, within its limits."""

from datetime import UTC, datetime
from typing import Any

from tools.packs.newsletter.issue import Issue
from tools.packs.newsletter.text import escaped, shorten

EMBED_UNITS = 6000  # in all the embeds of a Discord message
X_WEIGHT, X_LINK_WEIGHT = 280, 23
_LIGHT = ((0, 4351), (8192, 8205), (8208, 8223), (8242, 8247))


def markdown(issue: Issue) -> str:
    """For Telegram too, whose channel splits what is too long."""
    parts = [f"# {escaped(issue.heading)}", escaped(issue.hook)]
    for story in issue.stories:
        parts += [f"**[{escaped(story.headline)}]({story.url})** · {escaped(story.sources)}", escaped(story.takeaway)]
    return "\n\n".join(filter(None, parts)) + "\n"


def discord(issue: Issue) -> dict[str, Any]:
    share = EMBED_UNITS // len(issue.stories)
    embeds = []
    for story in issue.stories:
        title = _escaped_within(story.headline, 256)
        takeaway = _escaped_within(story.takeaway, share - _units(title + story.sources))
        embed = {"title": title, "url": story.url, "footer": {"text": story.sources}}
        embeds.append(embed | ({"description": takeaway} if takeaway else {}))
    content = f"**{escaped(issue.heading)}**\n{escaped(issue.hook)}".strip()
    return {"content": content, "embeds": embeds, "allowed_mentions": {"parse": []}}


def x_post(issue: Issue, *, link: bool) -> str:
    """One post: the hook, then as many headlines as fit. With a link, the first story alone."""
    first, *others = issue.stories
    room = X_WEIGHT - (X_LINK_WEIGHT + 1 if link else 0)
    text = first.headline
    while weight(text) > room:
        text = shorten(text, len(text) - 1)
    if issue.hook and weight(hooked := f"{issue.hook}\n\n{text}") <= room:
        text = hooked
    if link:
        return f"{text}\n{first.url}"
    for story in others:
        if weight(longer := f"{text}\n\n{story.headline}") <= room:
            text = longer
    return text


def file_name(issue: Issue) -> str:
    return f"{datetime.fromtimestamp(issue.time, UTC):%Y-%m-%d}-{issue.number:04}.md"


def weight(text: str) -> int:
    """As X counts text that has no link. A joined emoji counts for more here than there, which is safe."""
    return sum(1 if any(low <= ord(char) <= high for low, high in _LIGHT) else 2 for char in text)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _escaped_within(text: str, units: int) -> str:
    while _units(escaped(text)) > units:
        text = shorten(text, len(text) - 1)
    return escaped(text)
