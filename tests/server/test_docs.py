"""The examples in the manual are run as they stand, and what it names exists."""

import asyncio
import re
import shlex
import shutil
import sys
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from agent.policy import Risk
from agent.yamlfile import parse_yaml
from server import cli, lock
from server.config import SHIPPED, Config
from server.review import Review
from server.spelling import NOT_READ, known_variables
from tests.kit.app import ROOT
from tests.kit.model import Call
from tests.kit.standin import eventually

PAGES = [ROOT / "README.md", ROOT / "RUNNING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PLACEHOLDERS = {"PORT": "1", "N": "1", "SECTION": "model", "KIND": "auto", "COMMAND": "doctor", "…": "doctor"}
OTHERS_COMMANDS = {"newbot", "setprivacy", "embeddings"}  # BotFather's, and a provider's path


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@cache
def tokens(page):
    parsed = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [each for token in parsed for each in (token, *(token.children or ()))]


def in_code(pattern):
    """Each match in inline code or a line of shell, with its page."""
    found = [
        (page.name, match)
        for page in PAGES
        for token in tokens(page)
        if token.type == "code_inline" or token.info == "sh"
        for match in re.findall(pattern, token.content, re.MULTILINE)
    ]
    assert len(found) > 50
    return found


def test_each_example_of_settings_loads(app):
    sections = parse_yaml(SHIPPED.read_text(), "").keys()
    examples = [
        text for page in PAGES for text in blocks(page, "yaml") if parse_yaml(text, page.name).keys() & sections
    ]
    assert examples
    for text in examples:
        app.write("config.yaml", text)
        assert not Review(app.variables).faults, text


def test_each_variable_is_read(app):
    """An example may also bring its own, as `${NAME}`."""
    known = known_variables(Config(app.variables)) | {*NOT_READ, *Risk, "TEST_DATABASE", "POSTGRES_BIN"}
    unknown = [
        (page.name, name)
        for page in PAGES
        for name in re.findall(r"(?<![\w…])[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b(?!_)", page.read_text())
        if name not in known and not name.endswith("_AGENT_AUTONOMY") and f"${{{name}" not in page.read_text()
    ]
    assert not unknown
    table = (ROOT / "docs/features.md").read_text().partition("## Variables that are not read")[2].partition("##")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == NOT_READ.keys()


def test_each_command_line_parses():
    @cache
    def parses(*words):
        try:
            return cli.parse(list(words))
        except SystemExit as end:
            return end.code == 0

    for page, line in set(in_code(r"(?:(?:^|\$\(|&& |=\S+ |exec famulus )famulus|python main\.py) (?=(.*))")):
        own = re.match(r"""(?:"[^"]*"|'[^']*'|[^"')|&;<>#])*""", line)[0]  # up to where the shell's syntax goes on
        words = [PLACEHOLDERS.get(word, word) for word in shlex.split(re.sub(r"[][]", "", own))]
        # A command may be named without its arguments.
        assert parses(*words) or (len(words) == 1 and parses(*words, "--help")), f"{page}: famulus {line}"


async def test_each_slash_command_exists(app):
    await app.start()
    paths = {path.split("/")[1] for path in (*(await app.get("/openapi.json"))["paths"], "/docs")}
    known = {*app.assistant.registry.commands, *paths, *OTHERS_COMMANDS}
    assert not [(page, name) for page, name in in_code(r'(?:^|")/([a-z_]+)(?=[ "]|$)') if name not in known]


def test_each_link_leads_somewhere():
    def anchors(page):
        after = [inline for before, inline in pairwise(tokens(page)) if before.type == "heading_open"]
        return {re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-") for heading in after}

    links = [(page, token.attrs.get("href") or token.attrs.get("src")) for page in PAGES for token in tokens(page)]
    broken = []
    for page, link in links:
        if link and not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target.resolve())):
                broken.append((page.name, link))
    assert not broken


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("script", COMMANDS, ids=lambda script: script.split()[1])
async def test_the_commands_for_running_it(app, shell, script):
    if not shutil.which("curl") and "curl" in script:
        pytest.skip("needs curl")
    if sys.platform != "linux" and "service" in script:
        pytest.skip("needs Linux")
    await app.start()
    app.write("famulus.log", "")  # in this process, pytest takes the log
    assert await shell(script.replace("http://127.0.0.1:5000", app.url))


@pytest.mark.slow
async def test_the_move_to_postgresql(app, shell, postgres):
    await (await app.start()).say("The spare key is under the blue pot")
    await app.stop()
    (script,), url = blocks("docs/backup.md", "sh"), postgres.new_database()
    await shell(re.sub(r"postgresql://\S+", url, script))
    await app.start(FAMULUS_DATABASE_URL=url)
    assert await app.replies() == ["ok", "ok"] and "blue pot" in (await app.found("spare key"))[0]
