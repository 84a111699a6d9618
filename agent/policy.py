"""Who may do what. One pure function decides, so the rules hold whatever the model has been told."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, Self


class Choice(StrEnum):
    """Reads a name in any letter case, with spaces or hyphens for underscores."""

    @classmethod
    def _missing_(cls, value: Any) -> Self | None:
        typed = str(value).strip().lower().replace("-", "_").replace(" ", "_")
        return next((member for member in cls if member.lower() == typed), None)


class Who(StrEnum):
    OWNER = "owner"
    CALLER = "caller"  # the owner's phone number, which anyone can forge
    MEMBER = "member"
    STRANGER = "stranger"

    def reaches(self, least: "Who") -> bool:
        return _TRUST.index(self) <= _TRUST.index(least)


_TRUST = tuple(Who)


class Risk(Choice):
    READ = "READ"
    WRITE_LOW = "WRITE_LOW"
    WRITE_HIGH = "WRITE_HIGH"
    EXECUTE = "EXECUTE"
    DESTRUCTIVE = "DESTRUCTIVE"

    @property
    def rank(self) -> int:
        return list(Risk).index(self)


class Autonomy(Choice):
    READ_ONLY = "read_only"
    SUPERVISED = "supervised"
    AUTONOMOUS = "autonomous"


class Rule(Choice):
    """A line of approvals.yaml."""

    ALLOW = "allow"
    REQUIRE_APPROVAL = "require_approval"
    DENY = "deny"


class Verdict(IntEnum):
    RUN = 0
    ASK = 1
    REFUSE = 2


_DANGERS = {
    Risk.WRITE_HIGH: "it sends, spends or changes something outside my memory",
    Risk.EXECUTE: "it runs or installs a program",
    Risk.DESTRUCTIVE: "it may not be possible to undo",
}


@dataclass(frozen=True, slots=True)
class Stakes:
    """What one call would do."""

    risk: Risk
    reach: Who = Who.CALLER  # the least trusted person who may make it
    lasting: bool = False  # it changes core memory, settings, agents or recurring tasks
    outward: bool = False  # it carries text that the model wrote to a third party
    scope: str = ""  # its recipient, repository or service, which a grant can name
    cost: float = 0  # dollars
    question: str = ""  # if set, it always asks, for this reason


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    reason: str = ""
    grantable: bool = False  # it asks, and with a grant it would not


def decide(
    stakes: Stakes,
    who: Who,
    autonomy: Autonomy,
    *,
    tainted: bool,
    rule: Rule | None = None,
    granted: bool = False,
    cost_needs_approval: bool = False,
) -> Decision:
    if not who.reaches(stakes.reach) or (stakes.lasting and who is not Who.OWNER):
        return Decision(Verdict.REFUSE, "only the owner may do that, on a channel that proves who they are")
    if rule is Rule.DENY:
        return Decision(Verdict.REFUSE, "approvals.yaml denies this tool")
    if autonomy is Autonomy.READ_ONLY and stakes.risk is not Risk.READ:
        return Decision(Verdict.REFUSE, "the autonomy level is read_only")

    proven = who is Who.OWNER
    weighty = stakes.risk.rank >= Risk.WRITE_HIGH.rank
    if stakes.question:
        reason = stakes.question
    elif proven and granted:
        reason = ""
    elif rule is Rule.REQUIRE_APPROVAL:
        reason = "approvals.yaml asks for it"
    elif tainted and (weighty or stakes.lasting or stakes.outward):
        reason = "this conversation holds untrusted text"
    elif proven and rule is Rule.ALLOW:
        reason = ""
    elif cost_needs_approval:
        reason = f"it costs about ${stakes.cost:.2f}"
    elif stakes.risk is Risk.DESTRUCTIVE or (weighty and not (proven and autonomy is Autonomy.AUTONOMOUS)):
        reason = f"{_DANGERS[stakes.risk]} ({stakes.risk})"
    else:
        reason = ""

    if not reason:
        return Decision(Verdict.RUN)
    if who.reaches(Who.CALLER):
        return Decision(Verdict.ASK, reason, grantable=proven and not stakes.question)
    return Decision(Verdict.REFUSE, f"{reason}, and only the owner can approve")
