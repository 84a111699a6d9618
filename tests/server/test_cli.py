import asyncio
import re
import sys

import pexpect
import pytest

from tests.kit.app import MODEL_KEY, ROOT, TOKEN
from tests.kit.model import HANG, Call, Status


async def test_ask_works_alone_and_beside_a_server(process, model):
    model.script("alone", "beside")
    assert await process.run("ask", "the boat is called", "Heron") == (0, "alone\n", "")
    await process.start()
    assert await process.run("ask", "-", input=b"hello") == (0, "beside\n", "")
    assert "Heron" in (await process.run("ask", "--context", "boat"))[1]
    assert await process.replies() and len(model.requests) == 2


async def test_a_failure_is_one_sentence(process, model):
    model.default = Status(401)
    await process.start()
    port = process.url.rpartition(":")[2]
    failures = {
        "check OPENAI_API_KEY": await process.run("ask", "hi"),
        "already running": await process.run("serve", 0),
    }
    process.variables["FAMULUS_HOME"] = str(process.folder / "second")
    failures |= {
        f"Port {port} is taken": await process.run("serve", port),
        "a port is": await process.run("serve", "x"),
    }
    for cause, (status, output, errors) in failures.items():
        assert status and not output and cause in errors and errors.count("\n") == 1


async def test_a_rotated_token_reaches_the_running_server(process):
    await process.start(FAMULUS_API_TOKEN="")
    old, new = [(await process.run("token", *flags))[1].strip() for flags in ((), ("--rotate",))]
    del process.http.headers["Authorization"]
    assert [(await process.http.get("/threads", headers={"X-API-Token": t})).status_code for t in (old, new)] == [
        401,
        200,
    ]
    assert (process.home / "token").stat().st_mode & 0o077 == process.home.stat().st_mode & 0o077 == 0


async def test_doctor_passes_a_good_home_and_names_a_refused_key(process, model):
    status, output, _ = await process.run("doctor")
    assert status == 0 and "ok    openai/agent" in output
    model["fast"].default = Status(401)
    status, output, _ = await process.run("doctor")
    assert status == 1 and re.search("fail  openai/fast: .*OPENAI_API_KEY", output)
    assert "refused the key" in (await process.run("logs", "--errors"))[1]


async def test_config_masks_secrets(process):
    output = (await process.run("config"))[1]
    assert "(OWNER_NAME): Owner" in output and MODEL_KEY not in output and TOKEN not in output


async def test_piped_chat_answers_each_line(process, model):
    model.script("one", "two")
    assert await process.run("cli", input=b"first\nsecond\n") == (0, "one\ntwo\n", "")


@pytest.mark.parametrize("beside_a_server", [False, True])
async def test_chat_in_a_real_terminal(process, model, beside_a_server):
    model.script(Call("recall", query="owls"), "Owls are **quiet** \x1b]0;x\x07fliers", HANG, "again")
    process.variables["OWNER_EMAIL"] = "owner@example.org"
    if beside_a_server:
        await process.start()

    def converse():
        environment = process.variables | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        chat = pexpect.spawn(
            sys.executable, [str(ROOT / "main.py"), "cli"], env=environment, encoding="utf-8", timeout=40
        )
        for keys, shown in [
            ("", "›"),
            ("/verbose deep\r", "Tool activity: deep.*›"),
            ("line one\x1b\rline two\r", r"→ recall .*owls.*← Nothing found.*\x1b\[1mquiet\x1b\[0m \]0;xfliers.*›"),
            ("think\r", "Ctrl-C stops.*Ctrl-C stops.*Ctrl-C stops"),
            ("\x03", r"Stopped\..*Ready for.*›"),
            ("\x1b[A\x1b[A\r", "again.*›"),
            ("\x04", pexpect.EOF),
        ]:
            chat.send(keys)
            chat.expect(shown)
        chat.close()
        return chat.exitstatus

    assert await asyncio.to_thread(converse) == 0
    assert model.requests[-1]["messages"][-1]["content"].endswith("line one\nline two")
