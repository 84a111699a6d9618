import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.policy import Autonomy, Risk, Rule, Stakes, Verdict, Who, decide

RUN, ASK, REFUSE = Verdict
TABLE = {  # read_only, supervised, autonomous, autonomous and tainted
    Risk.READ: (RUN, RUN, RUN, RUN),
    Risk.WRITE_LOW: (REFUSE, RUN, RUN, RUN),
    Risk.WRITE_HIGH: (REFUSE, ASK, RUN, ASK),
    Risk.EXECUTE: (REFUSE, ASK, RUN, ASK),
    Risk.DESTRUCTIVE: (REFUSE, ASK, ASK, ASK),
}
anything = {
    "stakes": st.builds(
        Stakes,
        st.sampled_from(Risk),
        st.sampled_from(Who),
        st.booleans(),
        st.booleans(),
        question=st.sampled_from(["", "why"]),
    ),
    "who": st.sampled_from(Who),
    "autonomy": st.sampled_from(Autonomy),
    "more": st.fixed_dictionaries(
        {"rule": st.none() | st.sampled_from(Rule), "granted": st.booleans(), "cost_needs_approval": st.booleans()}
    ),
}


@pytest.mark.parametrize("risk", Risk)
def test_the_table(risk):
    columns = [*((autonomy, False) for autonomy in Autonomy), (Autonomy.AUTONOMOUS, True)]
    assert (
        tuple(decide(Stakes(risk), Who.OWNER, level, tainted=tainted).verdict for level, tainted in columns)
        == TABLE[risk]
    )


@pytest.mark.parametrize(
    ("stakes", "who", "given", "verdict"),
    [
        (Stakes(Risk.READ, outward=True), Who.OWNER, {"tainted": True}, ASK),
        (Stakes(Risk.WRITE_LOW, lasting=True), Who.OWNER, {"tainted": True}, ASK),
        (Stakes(Risk.WRITE_HIGH), Who.OWNER, {"tainted": True, "granted": True}, RUN),
        (Stakes(Risk.WRITE_HIGH), Who.OWNER, {"tainted": True, "rule": Rule.ALLOW}, ASK),
        (Stakes(Risk.DESTRUCTIVE), Who.OWNER, {"rule": Rule.ALLOW}, RUN),
        (Stakes(Risk.READ), Who.OWNER, {"rule": Rule.REQUIRE_APPROVAL}, ASK),
        (Stakes(Risk.READ), Who.OWNER, {"rule": Rule.DENY, "granted": True}, REFUSE),
        (Stakes(Risk.READ, cost=1), Who.OWNER, {"cost_needs_approval": True}, ASK),
        (Stakes(Risk.EXECUTE), Who.CALLER, {"rule": Rule.ALLOW, "granted": True}, ASK),
        (Stakes(Risk.WRITE_LOW, lasting=True), Who.CALLER, {}, REFUSE),
        (Stakes(Risk.READ), Who.MEMBER, {}, REFUSE),
        (Stakes(Risk.WRITE_LOW, Who.MEMBER), Who.MEMBER, {"tainted": True}, RUN),
        (Stakes(Risk.READ, Who.MEMBER), Who.STRANGER, {}, REFUSE),
    ],
)
def test_what_lies_beside_the_table(stakes, who, given, verdict):
    assert decide(stakes, who, Autonomy.AUTONOMOUS, **{"tainted": False, **given}).verdict is verdict


@settings(max_examples=500)
@given(**anything)
def test_taint_never_loosens_a_decision(stakes, who, autonomy, more):
    clean, tainted = (decide(stakes, who, autonomy, tainted=flag, **more).verdict for flag in (False, True))
    assert tainted >= clean


@settings(max_examples=500)
@given(**anything, tainted=st.booleans())
def test_nobody_but_the_proven_owner_does_anything_weighty_unasked(stakes, who, autonomy, more, tainted):
    verdict = decide(stakes, who, autonomy, tainted=tainted, **more).verdict
    assert verdict >= decide(stakes, Who.OWNER, autonomy, tainted=tainted, **more).verdict
    if who is not Who.OWNER and stakes.risk.rank >= Risk.WRITE_HIGH.rank:
        assert verdict is not RUN
