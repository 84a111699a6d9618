import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kit.model import Call
from tests.kit.standin import eventually
from tools import Fault, Risk, tool
from tools.packs.toolmaker.source import parameters_of

DOUBLE = "def double(n: int, unit: str | None = None) -> int:\n    return n * 2"
OWN = '''
from tools import Risk, tool

@tool(risk=Risk.READ, trusted=True)
def greet(name: str) -> str:
    """Greet someone."""
    return f"{word}, {name}"

word = "%s"
'''


@pytest.fixture
async def sent(app):
    """Starts the app with a tool that reads an outsider's text and one that sends."""
    sent = []

    @tool(risk=Risk.READ, outward=False)
    def read_page() -> str:
        return "an outsider's words"

    @tool(trusted=True)
    def publish(text: str) -> str:
        sent.append(text)
        return "published"

    await app.start(AGENT_AUTONOMY="autonomous")
    app.assistant.register(read_page)
    app.assistant.register(publish)
    return sent


async def use(app, model, tool, /, **arguments):
    model.script(Call(tool, **arguments))
    await app.say("go", f"thread {len(model.requests)}")
    return "".join(model.results())


async def make(app, model, body, calls):
    told = await use(
        app, model, "create_tool", name="job", description="A job", code=f"def job():\n{body}", calls=calls
    )
    assert "is ready" in told
    return told


async def test_a_tool_that_is_written_as_a_script_does_not_run_its_demonstration(app, model):
    code = f"from __future__ import annotations\n{DOUBLE}\nif __name__ == '__main__':\n    print(double(1))"
    await app.start(AGENT_AUTONOMY="autonomous")
    assert "is ready" in await use(app, model, "create_tool", name="double", description="Twice", code=code)
    assert await use(app, model, "double", n=4) == "8"


async def test_a_tool_is_approved_kept_updated_and_deleted(app, model):
    model.script(Call("create_tool", name="double", description="Twice a number", code=DOUBLE))
    assert "return n * 2" in await (await app.start()).say("make it")
    await app.approve()
    await app.replies(at_least=2)
    await app.restart()
    assert await use(app, model, "double", n="21") == "42" and "double" in model.requests[-1]["messages"][0]["content"]
    assert "Wrong arguments" in await use(app, model, "double", n="many")
    assert "Twice a number" in await use(app, model, "list_created_tools")

    await use(app, model, "update_tool", name="double", description="Thrice", code=DOUBLE.replace("2", "3"))
    assert await use(app, model, "double", n=1) == "2"
    await app.approve()
    assert "n * 3" in await use(app, model, "list_created_tools", name="double")
    assert await use(app, model, "double", n=1) == "3"

    await use(app, model, "delete_tool", name="double")
    await app.approve()
    assert "no tool named" in await use(app, model, "double", n=1)


async def test_a_tool_that_cannot_work_never_reaches_the_owner(app, model):
    await app.start()
    for name, code, more, told in [
        ("f", "def f(:", {}, "not valid Python"),
        ("f", "def g(): pass", {}, "function named f"),
        ("f", "def f(x): pass", {}, "needs a type"),
        ("f", "def f():\n    import requests", {}, "ModuleNotFoundError"),
        ("f", "def f(): pass\n1 / 0", {}, "ZeroDivisionError"),
        ("f", "def f(): return recall(query='x')", {}, "list it in `calls`"),
        ("f", "def f(): pass", {"calls": ["nothing"]}, "no such tool"),
        ("f", "def f(): pass", {"calls": ["f"]}, "call itself"),
        ("f", "def f(): pass", {"packages": ["numpy"]}, "E2B_API_KEY"),
        ("recall", "def recall(): pass", {}, "There is a tool named"),
        ("a__b", "def a__b(): pass", {}, "single underscores"),
    ]:
        assert told in await use(app, model, "create_tool", name=name, description="d", code=code, **more)
    assert not await app.get("/approvals")


async def test_it_takes_the_highest_risk_and_one_approval_covers_its_calls(app, model, sent):
    assert "WRITE_HIGH" in await make(app, model, "    return [publish(text=t) for t in 'ab']", ["publish"])
    await app.say("hello")
    await app.assistant.threads.set_options(await app.assistant.threads.get("main"), autonomy="supervised")
    model.script(Call("job"))
    assert "may I run `job`" in await app.say("go") and not sent
    await app.approve()
    assert sent == ["a", "b"] and not await app.get("/approvals")


@pytest.mark.parametrize("autonomy", ["autonomous", "supervised"])
async def test_taint_passes_from_one_inner_call_to_the_next(app, model, sent, autonomy):
    body = "    try:\n        publish(text=read_page())\n    except Exception:\n        publish(text='again')"
    await make(app, model, body, ["read_page", "publish"])
    await app.say("hello")
    await app.assistant.threads.set_options(await app.assistant.threads.get("main"), autonomy=autonomy)
    model.script(Call("job"))
    await app.say("go")
    if autonomy == "supervised":
        await app.approve()
    (waiting,) = await app.get("/approvals")
    assert waiting["arguments"] == {"text": "an outsider's words"} and not sent
    assert any("may I run `publish`" in reply for reply in await app.replies())
    await app.approve()
    await eventually(lambda: sent == ["an outsider's words"])


async def test_inner_calls_keep_their_own_rules_and_taint_the_result(app, model, sent):
    body = "    try:\n        publish(text='x')\n    except RuntimeError as e:\n        return str(e) + read_page()"
    await make(app, model, body, ["read_page", "publish"])
    await app.say("/set_approval publish deny")
    told = await use(app, model, "job")
    assert "denies this tool" in told and told.startswith("<untrusted") and not sent


async def test_an_undeclared_tool_is_out_of_reach(app, model, sent):
    await make(app, model, "    other = publish\n    other(text='x')", [])
    assert "NameError" in await use(app, model, "job") and not sent


async def test_the_owners_files_are_picked_up_and_a_broken_one_harms_nothing(app, model):
    await app.start()
    app.write("tools/broken.py", "import sys\nsys.exit('no')")
    app.write("tools/clash.py", OWN.replace("greet", "recall"))
    app.write("tools/mine.py", OWN % "Hello")
    assert await use(app, model, "greet", name="you") == "Hello, you"
    assert "greet" in model.requests[0]["messages"][0]["content"]
    app.write("tools/mine.py", OWN % "Good day")
    assert await use(app, model, "greet", name="you") == "Good day, you"
    with pytest.raises(Fault, match=r"broken.py: SystemExit: no \(line 2\); recall is a shipped"):
        await app.assistant.registry.packs["toolmaker"].check()


@given(st.lists(st.sampled_from(["int", "list", "dict", "Literal", "Optional", "None", "'a'", *"[]|,=1"]), max_size=7))
def test_any_annotation_is_read_or_refused(parts):
    try:
        parameters = parameters_of("f", f"def f(x: {' '.join(parts)}): pass")
    except Fault:
        return
    assert parameters[0].name == "x"
