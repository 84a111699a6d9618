"""Turns a question into the words worth searching for."""

import re

MOST_TERMS = 24
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being but by can could d did do
    does doing for from had has have having he hello her here hers hey hi him his how i if in into is it its just ll
    m me my no not of ok okay on or our out please re s she should so some t tell than thank thanks that the their
    them then there these they this those to too up us ve very was we were what when where which who whom why will
    with would yes you your""".split()  # noqa: SIM905
)


def terms(question: str) -> list[str]:
    words = dict.fromkeys(re.findall(r"[^\W_]+", question[:4000].lower()))
    return [word for word in words if word not in STOP_WORDS][:MOST_TERMS]
