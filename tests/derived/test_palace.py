import re

from hypothesis import given, settings
from hypothesis import strategies as st

from agent.palace import scrub_palace
from memory import palace
from memory.blocks import Blocks
from tests.kit.standin import eventually


def writer(request):
    """Cites the record about the oboe in the first note, and invents a line too."""
    text = request["messages"][1]["content"]
    record = re.search(r"\[#(\d+)\] .*oboe", text)
    return f"- Plays the oboe [#{record[1]}]\n- Is a duke [#99999]" if record and "who they are" in text else "NONE"


async def start(memory, **variables):
    memory.extractor.default = writer
    await memory.start(BACKGROUND_EXTRACTION="false", **variables)
    await memory.app.say("My family knows that I play the oboe.")
    await memory.app.say("/remember I prefer aisle seats")
    return memory.app.home / "palace"


async def test_nothing_is_written_by_a_dry_run_or_before_the_owner_builds(memory):
    folder = await start(memory)
    status, output, _ = await memory.app.run("palace", "--dry-run")
    assert status == 0 and "The block human would be:\nPlays the oboe" in output
    assert "plain, unencrypted files" in await memory.app.say("/palace")
    assert not folder.exists() and not await Blocks(memory.database).current()


async def test_a_build_keeps_the_owners_text_feeds_core_memory_and_can_be_scrubbed(memory):
    folder = await start(memory)
    mine = b"\xef\xbb\xbf# Me\r\nLeft-handed\r\n<!-- X:BEGIN generated -->\r\nold\r\n<!-- X:END generated -->\r\nAfter"
    (note := memory.app.write("palace/about_me.md", "")).write_bytes(mine)
    await memory.app.say("/set_core_memory human Born in May")
    for _ in range(2):
        await memory.app.post("/memory/palace")
    source = int(re.search(r"#(\d+)", note.read_text())[1])
    assert note.read_bytes() == mine.replace(b"old", b"- Plays the oboe <!-- #%d -->" % source)
    assert {path.stem for path in folder.iterdir()} == {room.name for room in palace.ROOMS}
    assert (folder / "preferences.md").read_text().count("aisle seats") == 1
    system = await memory.system()
    assert "[human]\nBorn in May\nLeft-handed\nAfter\nPlays the oboe\n[preferences]\nI prefer aisle seats" in system

    assert await scrub_palace(memory.assistant, re.compile("aisle|Left"), [source]) == [note]
    assert note.read_bytes() == mine.replace(b"old\r\n", b"") and "aisle" not in (folder / "preferences.md").read_text()


async def test_a_remembered_fact_is_filed_in_a_configured_palace(memory, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.packs.palace.builder.PAUSE_SECONDS", 0.01)
    inbox = tmp_path / "vault/inbox.md"
    await start(memory, PALACE_DIR=str(inbox.parent))
    await memory.app.say("/remember gate = green")
    await eventually(inbox.exists)
    assert "in place of" in await memory.app.say("/remember gate = blue <!-- FAMULUS:END filed -->")
    await eventually(lambda: "blue" in inbox.read_text())
    assert len(palace.section(inbox.read_text(), "filed")) == 1 and not memory.extractor.requests


async def test_a_note_with_a_broken_marker_is_left_alone(memory):
    await start(memory)
    note = memory.app.write("palace/about_me.md", text := "<!-- FAMULUS:BEGIN generated -->\nMy own words\n")
    response = await memory.app.http.post("/memory/palace", json={})
    assert response.status_code == 400 and "about_me.md was left as it is" in response.text and note.read_text() == text


@settings(max_examples=40)
@given(st.text(), st.lists(st.text(), min_size=1))
def test_rewriting_touches_nothing_outside_the_markers(own, texts):
    lines = [palace.bullet(text, 1) for text in texts]
    note = palace.rewrite(own, "generated", lambda _: lines)
    assert note.startswith(own) and palace.section(note, "generated") == lines
    emptied = palace.scrubbed(note, None, ())
    assert emptied.startswith(own) and not palace.section(emptied, "generated")


async def test_forgetting_reaches_the_graph_the_blocks_and_the_palace(memory, model):
    await memory.start()
    known = memory.fact("me", "plays", "oboe", "I play the oboe", kind="tool")
    line = {"block": "human", "add": "Plays a woodwind", "quote": "I play"}
    await memory.say("My family knows that I play the oboe.", known, line)
    memory.extractor.default = writer
    await memory.app.post("/memory/palace")
    assert "woodwind" in await memory.system() and "oboe" in (memory.app.home / "palace/about_me.md").read_text()
    await memory.app.post("/memory/forget", text="oboe")
    assert "Core memory" not in await memory.system()
    await memory.app.stop()
    assert not memory.app.files_holding("oboe") and not memory.app.files_holding("woodwind")
