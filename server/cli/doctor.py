import asyncio
import os
import sys
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

from agent.assistant import Assistant
from agent.home import Home
from agent.supervisor import describe
from memory.secrets import Secrets
from memory.sqlite import open_sqlite
from server import lock
from server.checks import Finding, examine
from server.cli import process
from server.client import connect
from server.review import Review
from server.runtime import Runtime, open_runtime
from server.settings import agent_settings
from server.storage import DATABASE
from server.terminal import inert

STYLES = {"ok": "green", "off": "dim", "warn": "yellow", "fail": "bold red"}  # the worst come last, by the prompt


def run(arguments: Namespace) -> None:
    review, secrets, console = Review(os.environ), Secrets(), Console(highlight=False)
    secrets.learn(review.config.secrets())
    findings = review.findings()
    with console.status("Checking…"):
        findings += asyncio.run(_examine(review, secrets))
    if review.unchecked:
        findings.append(Finding("not checked", "warn", f"{', '.join(review.unchecked)}; fix the faults below first."))
    for finding in findings_to_show(findings, everything=arguments.all):
        head, detail = Text(f"{finding.state:4}  ", STYLES[finding.state]), inert(secrets.mask(finding.detail))
        line = Text.assemble((finding.name, "bold"), f": {detail}")
        rows = line.wrap(console, console.width - len(head)) if console.is_terminal else [line]
        console.print(Text.assemble(head, Text("\n" + " " * len(head)).join(rows)), soft_wrap=True)
    if failed := sum(finding.state == "fail" for finding in findings):
        sys.exit(f"Faults to fix: {failed}.")
    console.print("No faults.")


def findings_to_show(findings: list[Finding], *, everything: bool) -> list[Finding]:
    shown = [finding for finding in findings if everything or finding.state != "off"]
    named = {finding.name for finding in shown}
    if off := [finding.name for finding in findings if finding.name not in named]:
        shown.append(Finding("not set up", "off", f"{', '.join(off)}. `famulus doctor --all` says what each needs."))
    return sorted(shown, key=lambda finding: list(STYLES).index(finding.state))


async def _examine(review: Review, secrets: Secrets) -> list[Finding]:
    config, failing = review.config, "database"
    try:
        with suppress(lock.HomeInUse):
            async with open_runtime(config, process.prepare(config, screen=False)) as runtime:
                return await examine(runtime, lambda name: name not in review.unchecked)
        failing = "server"
        async with connect(config) as client:
            found = await client.request("POST", "/doctor", params={"skip": review.unchecked})
            return [Finding(**finding) for finding in found]
    except Exception as error:
        fault = Finding(failing, "fail", describe(error))
    if config.tree("channels", "email", "agentmail")["api_key"]:  # without the database, its check would make an inbox
        review.unchecked.append("email")
    return [fault, *await _without_the_database(review, secrets)]


async def _without_the_database(review: Review, secrets: Secrets) -> list[Finding]:
    config = review.config
    with tempfile.TemporaryDirectory() as folder:
        database = await open_sqlite(Path(folder) / DATABASE)
        assistant = Assistant(agent_settings(config), database, Home(config.home), secrets)
        try:
            await (runtime := Runtime(config, assistant, channels=True)).apply(config)
            return await examine(runtime, lambda name: name not in ("database", *review.unchecked))
        finally:
            await assistant.stop(0)
            await assistant.close()
            await database.close()
