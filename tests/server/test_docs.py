"""The examples in the manual are run as they stand."""

import asyncio
import re
import shlex
import shutil
import sys

import pytest

from server import lock
from tests.kit.app import ROOT
from tests.kit.model import Call
from tests.kit.standin import eventually


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


async def test_the_python_api_example(process, model):
    model.script(Call("to_fahrenheit", celsius=100), "It is 212 °F.")
    (example,) = blocks("docs/python.md", "python")
    python = await asyncio.create_subprocess_exec(
        sys.executable, "-c", example, env=process.variables, cwd=ROOT, stdout=asyncio.subprocess.PIPE
    )
    output = (await python.communicate())[0].decode()
    assert python.returncode == 0 and "tool to_fahrenheit" in output and "It is 212 °F." in output
    assert model.results() == ["212.0"]


@pytest.fixture
def shell(app, tmp_path):
    """Runs a script as a reader would, with `famulus` on the PATH and a scratch HOME."""
    (command := tmp_path / "bin/famulus").parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(ROOT / "main.py")])} "$@"\n')
    command.chmod(0o755)
    app.variables |= {"HOME": str(tmp_path), "PATH": f"{command.parent}:{app.variables['PATH']}"}

    async def run(script):
        pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
        bash = await asyncio.create_subprocess_exec("bash", "-ec", script, env=app.variables, cwd=tmp_path, **pipes)
        output = (await bash.communicate())[0].decode()
        assert bash.returncode == 0, output
        return output

    return run


MODES, *COMMANDS = blocks("RUNNING.md", "sh")


@pytest.mark.parametrize("line", MODES.splitlines(), ids=lambda line: line.partition("#")[0].strip())
async def test_each_mode_starts_answers_and_stops(process, model, line):
    _, *arguments = shlex.split(line.replace("8080", "0"), comments=True)
    process.variables["FAMULUS_PORT"] = "0"
    pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
    process.process = running = await process._spawn(*arguments, **pipes)
    address = await eventually(lambda: lock.holder_address(process.home), 60)
    assert address.startswith("http") == (arguments[:1] not in (["cli"], ["channels"]))
    if arguments[:1] == ["serve"]:
        process.http.base_url = address
        assert await process.say("hi") == "ok"
    else:
        model.script("one", "two")
        running.stdin.write(b"first\nsecond\n")
        assert (await running.stdout.readuntil(b"two\n")).endswith(b"one\ntwo\n")
    if arguments[:1] != ["cli"]:  # which ends with its input
        running.terminate()
    running.stdin.close()
    assert await running.wait() == 0


@pytest.mark.parametrize("script", COMMANDS, ids=lambda script: script.split()[1])
async def test_the_commands_for_running_it(app, shell, script):
    if not shutil.which("curl") and "curl" in script:
        pytest.skip("needs curl")
    if sys.platform != "linux" and "service" in script:
        pytest.skip("needs Linux")
    await app.start()
    app.write("famulus.log", "")  # in this process, pytest takes the log
    assert await shell(script.replace("http://127.0.0.1:5000", app.url))


async def test_the_move_to_postgresql(app, shell, postgres):
    await (await app.start()).say("The spare key is under the blue pot")
    await app.stop()
    (script,), url = blocks("docs/backup.md", "sh"), postgres.new_database()
    await shell(re.sub(r"postgresql://\S+", url, script))
    await app.start(FAMULUS_DATABASE_URL=url)
    assert await app.replies() == ["ok", "ok"] and "blue pot" in (await app.found("spare key"))[0]
