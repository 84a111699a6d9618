import asyncio
import io
import json
import random
import shutil
import sys
import zipfile

import pytest
from sqlalchemy import select

from agent.forgetting import Forgetting
from memory.imports import store
from memory.tables.log import events
from memory.tombstones import bury
from tests.kit.app import MODEL_KEY
from tests.kit.model import HANG, Call
from tests.kit.standin import eventually

LONG = "\n\n".join(f"Paragraph {number} is about the orchard." for number in range(60))


@pytest.fixture
def vault(tmp_path):
    (folder := tmp_path / "my vault").mkdir()
    for name in ("Pond", "Shed", "Gate"):
        (folder / f"{name}.md").write_text(f"The {name} needs work.\n\n# Later\n\nPaint it.")
    return folder


def chat_lines(*texts):
    lines = ({"conversation": 1, "speaker": "A", "time": "2024-03-01T10:00:00", "text": text} for text in texts)
    return "".join(json.dumps(line) + "\n" for line in lines)


async def imported(app):
    return await app.assistant.log.select(select(events).where(events.c.thread.like("@import:%")).order_by(events.c.id))


async def load(app, path, **options):
    return (await app.http.post("/imports", json={"path": str(path), **options})).raise_for_status().json()


def counts(report):
    return report["imported"], report["skipped"], report["failed"]


async def test_a_chat_is_stored_once_in_order_and_without_secrets(app, tmp_path):
    await app.start(OWNER_TIMEZONE="Asia/Tokyo")
    (chat := tmp_path / "chat.jsonl").write_text(chat_lines("yes", f"key {MODEL_KEY}", "yes"))
    assert counts(await load(app, chat, dry_run=True)) == (3, 0, 0)
    assert not await imported(app) and not await app.get("/imports")
    assert (await load(app, chat, limit=2))["stopped"] == "limit"
    assert counts(await load(app, chat)) == (1, 2, 0)
    (newer := tmp_path / "newer.jsonl").write_text(chat.read_text() + chat_lines("more"))
    assert counts(await load(app, newer)) == (1, 3, 0)
    stored = await imported(app)
    assert [event.text for event in stored] == ["yes", "key [secret]", "yes", "more"]
    assert {(event.speaker, event.time, event.source) for event in stored} == {("A", 1709254800, "chat")}
    assert {each["id"]: each["path"] for each in await app.get("/imports")}[stored[0].data["import"]] == str(chat)


async def test_a_repeated_word_survives_in_interleaved_conversations(app, tmp_path):
    await app.start()
    lines = (json.dumps({"conversation": name, "speaker": who, "text": "yes"}) for name, who in ("aA", "bA", "aB"))
    (chat := tmp_path / "chat.jsonl").write_text("\n".join(lines))
    assert [counts(await load(app, chat)) for _ in range(2)] == [(3, 0, 0), (0, 3, 0)]


async def test_a_forgotten_import_does_not_come_back(app, vault):
    await app.start()
    (number,) = (await load(app, vault))["imports"]
    await Forgetting(app.assistant).forget("import", str(number))
    assert counts(await load(app, vault)) == (0, 3, 0) and not await imported(app)


async def test_a_vault_is_followed_but_an_unmounted_one_retracts_nothing(app, vault):
    await app.start()
    await load(app, vault, kind="obsidian")
    kept = next(event for event in await imported(app) if "Pond needs" in event.text)
    (vault / "Pond.md").write_text("The Pond needs work.\n\n# Later\n\nDrain it.")
    (vault / "Gate.md").unlink()
    report = await load(app, vault, kind="obsidian")
    assert (*counts(report), report["removed"], report["events"]) == (1, 1, 0, 1, 1)
    stored = await imported(app)
    assert kept in stored and [event.data["title"] for event in stored if "Paint" in event.text] == ["Shed"]

    shutil.rmtree(vault)
    for prepare in (lambda: None, vault.mkdir):
        prepare()
        refused = await app.http.post("/imports", json={"kind": "obsidian", "path": str(vault)})
        assert refused.status_code == 422 and str(vault) in refused.json()["detail"]
    assert await imported(app) == stored


async def test_what_was_forgotten_stays_out_and_what_was_reset_comes_back(app, vault):
    await app.start()
    await load(app, vault)
    await app.assistant.database.execute(events.delete())
    await app.assistant.database.write(lambda connection: bury(connection, ["shed"]))
    report = await load(app, vault)
    assert counts(report) == (2, 1, 0) and "forgotten" in report["text"]
    assert {event.data["title"] for event in await imported(app)} == {"Pond", "Gate"}


async def test_a_crash_in_the_middle_of_a_file_is_made_good(app, vault, monkeypatch):
    await app.start()
    with monkeypatch.context() as patch:
        (vault / "Pond.md").write_text("Old words.")
        await load(app, vault)
        (vault / "Pond.md").write_text("The new words.")
        patch.setattr(store, "delete", lambda connection, keys: 1 / 0)
        assert (await app.http.post("/imports", json={"path": str(vault)})).status_code == 500
    await app.restart()
    await load(app, vault)
    assert [event.text for event in await imported(app) if "words" in event.text] == ["Pond\nThe new words."]


async def test_an_upload_arrives_in_chunks_and_leaves_no_copy(app):
    await app.start()
    content, address = chat_lines("The pond is deep.").encode(), "/imports/uploads/chat.jsonl"
    assert (await app.http.put(address, content=content[:20] + b"lost")).json() == {"size": 24}
    assert (await app.http.put(address, params={"offset": 30}, content=b"x")).status_code == 409
    assert (await app.http.put(address, params={"offset": 10**11}, content=b"x")).status_code == 413
    await app.http.put(address, params={"offset": 20}, content=content[20:])
    assert counts(await app.post("/imports", upload="chat.jsonl")) == (1, 0, 0)
    assert await app.found("pond") == ["The pond is deep."] and not list((app.home / "import-uploads").iterdir())


async def test_an_upload_is_never_plain_on_disk_and_a_restart_makes_it_start_again(app):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("Photo.png", random.Random(1).randbytes(200_000))
        archive.writestr("Pond.md", "The newts are back.")
    content, address = packed.getvalue(), "/imports/uploads/vault.zip"
    await (await app.start()).http.put(address, content=content[:100])
    await app.restart()
    assert (await app.http.put(address, params={"offset": 100}, content=content[100:])).status_code == 409
    for start, end in ((0, 65_536), (65_536, 150_000), (70_000, len(content))):
        (await app.http.put(address, params={"offset": start}, content=content[start:end])).raise_for_status()
    assert not app.files_holding("newts")
    assert counts(await app.post("/imports", upload="vault.zip")) == (1, 0, 0)
    assert await app.found("newts") == ["Pond\nThe newts are back."]


async def test_ingest_runs_as_a_job_and_refresh_follows_it(app, vault):
    await app.start()
    assert "Started as job" in await app.say(f"/ingest obsidian {vault} 2")
    await eventually(lambda: said(app, "2 imported"))
    assert f"obsidian {vault} (partial" in await app.say("/ingest")
    await app.say("/refresh_memory")
    await eventually(lambda: said(app, "1 imported, 2 skipped"))


async def test_commands_that_name_their_kind_and_a_folder_that_ends_in_a_number(app, vault):
    (year := vault.with_name(f"{vault.name} 2024")).mkdir()
    (year / "Diary.md").write_text("A wet spring.")
    await app.start(OBSIDIAN_VAULT_PATH=str(vault), IMPORT_USUAL_PLACES=str(vault / "none"))
    await app.say(f"/ingest obsidian {year}")
    await eventually(lambda: said(app, " imported"))
    assert [event.data["title"] for event in await imported(app)] == ["Diary"] and await said(app, "/extract_imports")
    await app.say("/ingest_obsidian 2")
    await eventually(lambda: said(app, "2 imported"))
    assert f"obsidian {vault} (partial" in await app.say("/memory_jobs")
    assert (await app.say("/cancel_memory_job")).startswith(("No import is running", "Stopped"))
    assert "CLAUDE_PROJECTS_PATH" in await app.say("/ingest_memories all")


@pytest.mark.parametrize("has_palace", [True, False])
async def test_a_refresh_asks_nothing_and_rebuilds_only_a_palace_that_is_there(app, model, vault, tmp_path, has_palace):
    (vault / "Broken.md").write_bytes(b"\xff\xfe\x00\xd8")  # the report names it, which makes that untrusted
    model["memory"].default = "NONE"
    await app.start(OBSIDIAN_VAULT_PATH=str(vault), PALACE_DIR=str(tmp_path / "palace") * has_palace)
    for times in (1, 2):
        await app.say("/refresh_memory")
        await app.replies(at_least=times * (2 + has_palace))
    assert await said(app, "Wrote the palace" if has_palace else "/palace") and not await app.get("/approvals")
    assert not (app.home / "palace").exists()


async def said(app, words):
    return any(words in reply for reply in await app.replies())


async def test_the_model_must_ask_for_a_new_path_and_never_reaches_the_home(app, model, vault, tmp_path):
    app.write("context/personal.md", "The safe's number.")
    (tmp_path / "link").symlink_to(app.home)
    await app.start(OBSIDIAN_VAULT_PATH=str(vault))
    model.script(Call("import_memory", path=str(tmp_path / "link/context")), Call("import_memory", kind="obsidian"))
    await app.say("Import my notes")
    assert "never imported" in model.results()[0] and not await app.get("/approvals")
    await eventually(lambda: said(app, "3 imported"))

    (tmp_path / "Other.md").write_text("Another note.")
    model.script(Call("import_memory", kind="obsidian", path=str(tmp_path)))
    await app.say("And the folder above")
    assert not any("Another" in event.text for event in await imported(app))
    await app.approve()
    await eventually(lambda: said(app, "1 imported, 4 skipped"))
    assert not any("safe" in event.text for event in await imported(app))


async def test_a_job_goes_on_after_a_crash_and_can_be_cancelled(app, model, vault):
    (vault / "Orchard.md").write_text(LONG)
    model["fast"].script(HANG, "- Apples grow there.", HANG)
    await app.start(APFEL_SUMMARY_MIN_CHARS="1000")
    await app.say(f'/ingest obsidian "{vault}" --summarise')
    await eventually(lambda: model["fast"].requests)
    assert "running" in await app.say("/ingest")
    await app.restart()
    await eventually(lambda: said(app, "4 imported"))

    (vault / "Orchard.md").write_text(f"Pears. {LONG}")
    await app.say(f"/ingest {vault} --summarise")
    await eventually(lambda: len(model["fast"].requests) == 3)
    assert "Stopped" in await app.say("/ingest cancel")
    assert "cancelled" in await app.say("/ingest") and "No import" in await app.say("/ingest cancel")


@pytest.mark.parametrize(("program", "summary"), [("print(len(input()) > 0)", "True"), ("exit(4)", "By the model")])
async def test_summaries_are_left_for_review_and_edits_are_taken_up(app, model, vault, program, summary):
    (vault / "Orchard.md").write_text(LONG)
    model["fast"].default = "By the model"
    await app.start(APFEL_SUMMARY_MIN_CHARS="1000", APFEL_CLI_PATH=f'{sys.executable} -c "{program}"')
    assert (await load(app, vault, summarise=True))["summarised"] == 1
    (file,) = (app.home / "import-summaries").iterdir()
    file.write_text(file.read_text().replace(summary, "Corrected"))
    await load(app, vault, summarise=True)
    orchard = [event for event in await imported(app) if event.data["title"] == "Orchard"]
    assert [event.text.split()[-1] for event in orchard if event.data.get("extract", True)] == ["Corrected"]
    assert any("Paragraph 59" in event.text for event in orchard)
    (vault / "Orchard.md").unlink()
    await load(app, vault)
    assert not file.exists()


async def test_skills_from_the_usual_places_arrive_disabled(app, tmp_path):
    (skill := tmp_path / ".claude/skills/tea").mkdir(parents=True)
    (skill / "SKILL.md").write_text("Brew.")
    await app.start(IMPORT_USUAL_PLACES=str(tmp_path / ".claude"))
    assert (await app.post("/imports", kind="memories"))["skills"] == 1
    assert (app.home / "skills-review/tea/SKILL.md").read_text() == "Brew." and not (app.home / "skills/tea").exists()
    assert counts(await app.post("/imports", kind="memories")) == (0, 1, 0)


async def test_the_command_prints_counts_or_names_the_file(app, tmp_path):
    await app.start()
    (tmp_path / "chat.jsonl").write_text(chat_lines("Hello") + "{broken\n")
    (tmp_path / "manifest-1.json").write_text("{}")
    (status, output, _), (refused, _, errors) = await asyncio.gather(
        app.run("import", "chat", "chat.jsonl", "--json"), app.run("import", "claude", "manifest-1.json")
    )
    assert status == 0 and counts(json.loads(output)) == (1, 0, 1)
    assert refused == 1 and "manifest-1.json" in errors and "download the zips" in errors


async def test_refresh_follows_a_folder_of_notes_that_is_no_vault(app, vault):
    await load(await app.start(), vault, kind="auto")
    (vault / "Gate.md").write_text("The hinge is oiled.")
    await app.say("/refresh_memory")
    await eventually(lambda: said(app, "1 imported, 2 skipped"))


async def test_another_skill_of_the_same_name_is_named_and_replaces_nothing(app, tmp_path):
    await app.start()
    for agent, text in (("one", b"Merge them.\r\n"), ("two", b"Split them.\n")):
        (folder := tmp_path / agent / "pdf").mkdir(parents=True)
        (folder / "SKILL.md").write_bytes(text)
    first, again, other = [await load(app, tmp_path / agent, kind="memories") for agent in ("one", "one", "two")]
    assert first["skills"] == 1 and "already imported" in again["text"] and other["reasons"][0]["examples"] == ["pdf"]
    assert (app.home / "skills-review/pdf/SKILL.md").read_text() == "Merge them.\n"
