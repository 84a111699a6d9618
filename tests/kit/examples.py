import re

from tests.kit.app import ROOT


def examples(page, language):
    """The text of each fenced block on a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
