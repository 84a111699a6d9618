import asyncio
import io
import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest
from PIL import Image

from agent.policy import Who
from agent.threads import Thread
from memory.events import Event
from tests.kit.services import configure, use
from tests.kit.standin import eventually

FAKE_OPENCLAW = """
import json, os, sys, time
task = sys.argv[2].removeprefix("--message=")
if task == "fail":
    print(json.dumps({"ok": False, "error": {"message": "Gateway is down"}}))
    sys.exit(1)
if task == "crash":
    sys.exit("Traceback")
if task == "hang":
    time.sleep(60)
run = {"payloads": [{"text": json.dumps([sys.argv[1:], "OPENAI_API_KEY" in os.environ]), "mediaUrl": None}]}
print(json.dumps(run if "--local" in sys.argv else {"result": run}))
"""


def script(path, code):
    path.write_text(f"#!{sys.executable}\n{code}")
    path.chmod(0o700)
    return path


async def test_facts_about_the_computer_and_other_models(app, model):
    await app.start(SUBAGENT_MODELS="openai/sage")
    assert json.loads((await use(app, "system_info")).text)["cores"] == os.cpu_count()
    assert "Famulus for" in (await use(app, "uptime")).text
    assert len((await use(app, "list_processes", by="memory", most=1)).text.splitlines()) == 1
    assert (await use(app, "list_processes", name=uuid4().hex)).text == "No process matches."

    model["sage"].script("Forty-two.")
    assert (await use(app, "ask_model", question="Well?")).text == "openai/sage says:\nForty-two."
    assert "openai/coding says" in (await use(app, "ask_model", question="Well?", model="Coding")).text
    assert "SUBAGENT_MODELS" in (await use(app, "ask_model", question="Well?", model="openai/other")).text


async def test_every_disk_is_reported_with_how_full_it_is(app, tmp_path, monkeypatch):
    mounts = {"a": (tmp_path, "ext4"), "b": (tmp_path / "gone", "ext4"), "c": (tmp_path.parent, "squashfs")}
    listed = [SimpleNamespace(device=name, mountpoint=str(at), fstype=kind) for name, (at, kind) in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda: listed)
    await app.start()
    disks = json.loads((await use(app, "system_info")).text)["disks"]
    assert list(disks) == [str(tmp_path), str(app.home)] and 0 <= disks[str(tmp_path)]["used_percent"] <= 100


async def test_pkill_stops_only_a_listed_program(app, tmp_path):
    listed, other = f"stuck-{uuid4().hex}", f"busy-{uuid4().hex}"
    stuck, busy = (script(tmp_path / name, "import time; time.sleep(100)") for name in (listed, other))
    started = [subprocess.Popen(command) for command in ([stuck], [busy, stuck])]
    try:
        await app.start(PKILL_ALLOWED=listed)
        assert listed in await app.say("/pkill")
        assert "may not be stopped" in await app.say(f"/pkill {other}") and not await app.get("/approvals")
        await app.say(f"/pkill {listed}")
        assert started[0].poll() is None
        await app.approve()
        await eventually(lambda: started[0].poll() is not None)
        assert "not running" in (await use(app, "stop_program", approved=True, name=listed)).text
        assert started[1].poll() is None
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
async def test_a_screenshot_asks_and_comes_as_a_file(app):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "320x200x24", "-wr", "-nolisten", "tcp"]
    screen = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        await app.start(DISPLAY=f":{int(await screen.stdout.readline())}")
        assert (await use(app, "take_screenshot")).approval
        (photo,) = (await use(app, "take_screenshot", approved=True)).files
        image = Image.open(io.BytesIO(photo.content))
        assert (photo.media_type, image.size, image.getpixel((5, 5))) == ("image/png", (320, 200), (255, 255, 255))
    finally:
        screen.terminate()
        await screen.wait()


async def test_openclaw(app, tmp_path):
    await app.start(OPENCLAW_CLI_PATH=str(script(tmp_path / "claw", FAKE_OPENCLAW)), OPENCLAW_AGENT_ID="ops")
    await app.say("/openclaw read the logs")
    assert [waiting["tool"] for waiting in await app.get("/approvals")] == ["ask_openclaw"]
    task = "--deliver; $(echo hi) 'x'"
    result = await use(app, "ask_openclaw", approved=True, task=task)
    flags, saw_key = json.loads(result.text)
    assert flags[:2] == ["agent", f"--message={task}"] and "--agent=ops" in flags and "--local" not in flags
    assert result.untrusted and not saw_key
    assert "Gateway is down" in (await use(app, "ask_openclaw", approved=True, task="fail")).text
    assert "Traceback" in (await use(app, "ask_openclaw", approved=True, task="crash")).text
    await configure(app, OPENCLAW_TIMEOUT_SECONDS="1")
    assert "may still finish" in (await use(app, "ask_openclaw", approved=True, task="hang")).text


async def test_history_by_conversation_and_date_within_audience_and_taint(app, each_database):
    await app.start(OWNER_TIMEZONE="Asia/Tokyo")
    rows = [
        ("main", "Plum jam, 100% fruit", "owner", False, "2026-03-01T14:59Z"),
        ("trip", "Plum trees in Évora", "owner", False, "2026-03-01T15:01Z"),
        ("trip", "A forward about plum", "owner", True, "2026-03-03T00:00Z"),
        ("guest", "My plum cake", "guest", True, "2026-03-04T00:00Z"),
        *(("long", f"line {n}.", "owner", False, "2026-04-01T00:00Z") for n in range(25)),
    ]
    for thread, text, audience, untrusted, when in rows:
        time = datetime.fromisoformat(when).timestamp()
        await app.assistant.log.append(Event(thread, "message", text, audience, untrusted, "someone", time=time))

    async def found(**arguments):
        result = await use(app, "search_history", **arguments)
        return [n for n, row in enumerate(rows) if row[1] in result.text], result.untrusted

    assert await found(words="PLUM") == ([0, 1], False)
    assert "2 more from untrusted" in (await use(app, "search_history", words="plum")).text
    assert await found(words="plum", untrusted=True, conversation="trip") == ([1, 2], True)
    assert await found(until="2026-03-01") == await found(words="%") == await found(conversation="this") == ([0], False)
    assert await found(since="2026-03-02", until="2026-03-02") == await found(words="évora") == ([1], False)
    assert await found(conversation="long", page=2) == ([4, 5, 6, 7, 8], False)
    guest = Thread("guest", who=Who.MEMBER, audience="guest")
    assert await found(thread=guest, words="plum") == ([3], True)
    assert await found(thread=guest, conversation="trip", untrusted=True) == ([], False)
