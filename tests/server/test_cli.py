import asyncio
import re
import subprocess
import sys

import pexpect
import pytest
from rich.console import Console

from server import cli
from server.config import Config
from server.terminal.view import markdown
from tests.kit.app import MODEL_KEY, ROOT, TOKEN
from tests.kit.model import HANG, Call, Status
from tests.kit.terminal import CTRL_C, CTRL_D, spawn

pytestmark = pytest.mark.slow


async def test_ask_works_alone_and_beside_a_server(app, model):
    model.script("alone", "beside\x1b]0;x\x07")
    assert await app.run("ask", "the boat is called", "Heron") == (0, "alone\n", "")
    await app.start()
    assert await app.run("ask", "-", input=b"caf\xe9") == (0, "beside]0;x\n", "")
    assert "Heron" in (await app.run("ask", "--context", "boat"))[1]
    assert await app.replies() and len(model.requests) == 2


async def test_a_failure_is_one_sentence(app, model):
    model.default = Status(401)
    port = (await app.start()).url.rpartition(":")[2]
    failures = {"check OPENAI_API_KEY": await app.run("ask", "hi"), "already running": await app.run("serve", 0)}
    app.variables["FAMULUS_API_TOKEN"] = "another-token-0123456789"
    failures["has another API token"] = await app.run("ask", "hi")
    app.variables["FAMULUS_HOME"] = str(app.folder / "second")
    failures[f"Port {port} is taken"] = await app.run("serve", port)
    for cause, (status, output, errors) in failures.items():
        assert status and not output and cause in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    ("line", "said"),
    [("serve x", "a port is"), ("docter", "did you mean `doctor`?"), ("xyz", "There is no command 'xyz'; see")],
)
def test_a_wrong_command_line_is_one_sentence(capsys, line, said):
    with pytest.raises(SystemExit, match="2"):
        cli.parse(line.split())
    assert said in (errors := capsys.readouterr().err) and errors.count("\n") == 1


def test_the_command_can_be_left_out(capsys):
    assert (cli.parse(["8080"]).port, cli.parse(["--thread", "work"]).command) == (8080, "all")
    with pytest.raises(SystemExit, match="0"):
        cli.parse(["--version"])
    assert re.fullmatch(r"famulus \d\S+\n", capsys.readouterr().out)


def test_quick_commands_import_nothing_heavy():
    quick = ", ".join(
        f"server.cli.{name}" for name in ("token", "config", "logs", "ask", "console", "importing", "chat")
    )
    script = f"import sys, {quick}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert not {"sqlalchemy", "pydantic", "httpx", "fastapi"} & set(loaded.stdout.split())


async def test_a_rotated_token_reaches_the_running_server(app):
    await app.start(FAMULUS_API_TOKEN="")
    old, new = [(await app.run("token", *flags))[1].strip() for flags in ((), ("--rotate",))]
    del app.http.headers["Authorization"]
    answers = [await app.http.get("/threads", headers={"X-API-Token": token}) for token in (old, new)]
    assert [answer.status_code for answer in answers] == [401, 200]
    assert (app.home / "token").stat().st_mode & 0o077 == app.home.stat().st_mode & 0o077 == 0


async def test_doctor_and_the_log_name_a_refused_key(app, model):
    model["fast"].default = Status(401)
    status, output, _ = await app.run("doctor")
    assert status == 1 and "ok    openai/agent" in output and re.search("fail  openai/fast: .*OPENAI_API_KEY", output)
    assert "refused the key" in (await app.run("logs", "--errors"))[1]


async def test_config_changes_a_setting_at_once_and_masks_secrets(app):
    await app.start()
    assert await app.run("config", "agent.name=Jeeves") == (0, "agent.name is stored.\n", "")
    assert app.assistant.settings.agent.name == Config(app.variables).tree("agent")["name"] == "Jeeves"
    output = (await app.run("config"))[1]
    assert "(AGENT_NAME): Jeeves" in output and "MAX_STEPS" not in output
    assert "(OPENAI_API_KEY): [secret]" in output and MODEL_KEY not in output and TOKEN not in output


def test_the_terminal_keeps_the_signs_of_a_product(capsys):
    Console(color_system=None).print(markdown("2*3*4 is *not* 3~5 or 7~9"))
    assert capsys.readouterr().out.strip() == "2*3*4 is not 3~5 or 7~9"


async def test_a_long_line_that_is_pasted_during_a_turn_stays_whole(app, model):
    pasted, release = "word " * 1000 + "end", asyncio.Event()

    async def held(request):
        await release.wait()
        return "first answer"

    model.script(held, "second answer")
    await app.start(OWNER_EMAIL="owner@example.org")
    with spawn(app, "cli") as chat:
        await asyncio.to_thread(chat.expect, "›")
        chat.send("think\r")
        await asyncio.to_thread(chat.expect, "Ctrl-C stops")
        pasting = asyncio.create_task(asyncio.to_thread(chat.send, pasted))
        await asyncio.wait([pasting], timeout=1)  # a terminal with a small buffer holds it up until the prompt
        release.set()
        await pasting
        await asyncio.to_thread(chat.expect, "first answer.*›")
        chat.send("\r")
        await asyncio.to_thread(chat.expect, "second answer")
    assert model.requests[-1]["messages"][-1]["content"].endswith(pasted)


@pytest.mark.parametrize("beside_a_server", [False, True])
async def test_chat_in_a_real_terminal(app, model, beside_a_server):
    model.script(Call("recall", query="owls"), "Owls are **quiet** \x1b]0;x\x07fliers", HANG, "again")
    app.variables["OWNER_EMAIL"] = "owner@example.org"
    if beside_a_server:
        await app.start()

    def converse():
        chat = spawn(app, "cli")
        for keys, shown in [
            ("", "›"),
            ("/verbose deep\r", "Tool activity: deep.*›"),
            ("line one\x1b\rline two\r", r"→ recall .*owls.*← Nothing found.*\x1b\[1mquiet\x1b\[0m \]0;xfliers.*›"),
            ("think\r", "Ctrl-C stops.*Ctrl-C stops.*Ctrl-C stops"),
            (CTRL_C, r"Stopped\..*Ready for.*›"),
            ("\x1b[A\x1b[A\r", "again.*›"),
            (CTRL_D, pexpect.EOF),
        ]:
            chat.send(keys)
            chat.expect(shown)
        chat.close()
        return chat.exitstatus

    assert await asyncio.to_thread(converse) == 0
    assert model.requests[-1]["messages"][-1]["content"].endswith("line one\nline two")
