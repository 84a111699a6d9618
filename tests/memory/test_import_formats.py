import io
import json
import re
import zipfile
from contextlib import ExitStack
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.imports import agents, records
from memory.imports.items import Item, LeftOut, Skill, Source
from memory.imports.notes import note_lines
from memory.imports.passages import PASSAGE_CHARS, passages
from memory.imports.reader import Reader
from memory.imports.voices import Voices

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(content))
    return folder


def encoded(content):
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return buffer.getvalue()


def read(path, kind="auto"):
    with ExitStack() as stack:
        readers = [
            Reader(each, Path("/none"), Voices("Owner", UTC), stack) for each in agents.places(Source(kind, path))
        ]
        return [found for reader in readers for found in reader.read({}, lambda entry: False)]


def lines(found):
    return [line for item in found if isinstance(item, Item) for line in item.lines]


def said(found):
    return [(line.speaker, line.text) for line in lines(found)]


def failures(found):
    return [(each.name, each.reason) for each in found if isinstance(each, LeftOut) and each.failed]


def node(parent, role, *parts, time=None, content=None, **more):
    content = content or {"content_type": "text", "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": time, **more}}


@settings(max_examples=50)
@given(st.lists(JSON, max_size=5), st.integers(1, 40), st.booleans(), st.sampled_from([None, 1]))
def test_streamed_records_equal_parsed_ones_wherever_the_buffer_ends(values, chunk, wrapped, indent):
    text = json.dumps({"n": 12345.5, "conversations": values, "z": []} if wrapped else values, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "CHUNK", chunk)
        assert [record for _, record in records.records(io.StringIO(text), ".json")] == values


@given(st.lists(st.sampled_from(["word ", "x" * 90, "\n", "\n\n", "\n# Head\n", "\n```\n", "字" * 700]), max_size=60))
def test_passages_are_bounded_and_lose_nothing(parts):
    text = "".join(parts)
    cut = [passage for passage, _ in passages("T", text)]
    assert all(len(passage) <= PASSAGE_CHARS and passage.startswith("T\n") for passage in cut)
    assert re.sub(r"# Head|\s|T", "", "".join(cut)) == re.sub(r"# Head|\s", "", text)


def test_chatgpt_keeps_only_what_was_said_on_the_last_branch(tmp_path):
    profile = {"content_type": "user_editable_context", "user_profile": "A preamble: ```I keep bees.```"}
    mapping = {
        "p": node(None, "user", content=profile, metadata={"is_visually_hidden_from_conversation": True}),
        "q": node("p", "user", {"content_type": "image_asset_pointer"}, "Which hive?", time=1.7e9),
        "old": node("q", "assistant", "A first try.", time=1.7e9 + 1),
        "search": node("q", "assistant", "hives", recipient="web"),
        "think": node("search", "assistant", content={"content_type": "thoughts", "thoughts": []}),
        "hidden": node("think", "user", "unseen", metadata={"is_visually_hidden_from_conversation": True}),
        "new": node(
            "hidden",
            "assistant",
            '\ue200entity\ue202["x","Warré",0]\ue201 \ue200cite\ue202turn0\ue201 is light【3†a】.',
            time=1.7e9 + 9,
        ),
    }
    part = zipped(
        {"conversations-000.json": {"conversations": [{"id": "c", "mapping": mapping}]}, "user.json": {"text": "a"}}
    )
    found = read(write(tmp_path, {"export.dat": zipped({"part-1.zip": part})}) / "export.dat")
    assert said(found) == [
        ("Owner", "Custom instructions for ChatGPT\nI keep bees."),
        ("Owner", "Which hive?"),
        ("ChatGPT", "Warré is light."),
    ]


def test_claude_follows_retries_and_distrusts_attachments(tmp_path):
    pasted = [{"file_name": "lease.txt", "extracted_content": "Rent is due monthly."}]
    messages = [
        {"uuid": "a", "sender": "human", "text": "Read this.", "attachments": pasted},
        {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "text": "A first try."},
        {"uuid": "c", "parent_message_uuid": "a", "sender": "assistant", "text": "Done."},
    ]
    project = {"uuid": "p", "name": "Flat", "prompt_template": "Be brief.", "docs": [{"filename": "a", "content": "b"}]}
    files = {"conversations.json": [{"uuid": "1", "chat_messages": messages}], "projects/p.json": project}
    found = read(write(tmp_path, files | {"users.json": [{"text": "private"}]}))
    assert [(line.kind, line.text, line.untrusted) for line in lines(found)] == [
        ("message", "Read this.", False),
        ("attachment", "lease.txt\nRent is due monthly.", True),
        ("reply", "Done.", False),
        ("document", "Flat\nBe brief.", False),
        ("attachment", "a\nb", True),
    ]


def test_an_agents_session_log_gives_only_the_conversation(tmp_path):
    log = [
        {"type": "session", "id": "s"},
        {"type": "message", "timestamp": 1709290000000, "message": {"role": "user", "content": "Hello"}},
        {"type": "message", "message": {"role": "toolResult", "content": [{"type": "text", "text": "output"}]}},
        {"type": "model_change"},
        {
            "type": "message",
            "message": {"role": "assistant", "content": [{"type": "thinking"}, {"type": "text", "text": "Hi"}]},
        },
    ]
    files = {"openclaw.json": {}, "agents/main/sessions/s.jsonl": "\n".join(map(json.dumps, log))}
    found = read(write(tmp_path, files), "openclaw")
    assert said(found) == [("Owner", "Hello"), ("OpenClaw", "Hi")] and not failures(found)
    assert lines(found)[0].time == 1709290000


def test_a_markdown_chat_is_split_into_turns(tmp_path):
    text = "# Trip\n\n## User\nWhere?\n\n---\n\n**Assistant:** Porto.\n```\nUser: in code\n```\n"
    assert said(read(write(tmp_path, {"chat.md": text}) / "chat.md"))[1:] == [
        ("Owner", "Where?"),
        ("Assistant", "Porto.\n\n```\nUser: in code\n```"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bad_lines_are_named_and_stop_nothing(tmp_path, encoding):
    rows = ["{broken", '{"text": "a", "time": "01/02/2024"}', "7", "", '{"Speaker": "B", "Text": " Ängs "}']
    found = read(write(tmp_path, {"c.jsonl": "\r\n".join(rows).encode(encoding)}) / "c.jsonl")
    assert said(found) == [("B", " Ängs ")]
    assert [name for name, _ in failures(found)] == ["c.jsonl, line 1", "c.jsonl, line 2", "c.jsonl, line 3"]


def test_a_damaged_array_gives_all_that_can_be_read(tmp_path):
    content = b'[{"text": "half \\ud83d"}, {"text": "\xc4"}, {"mapping": 3}, {"text": "whole"}, {"text": "cut'
    found = read(write(tmp_path, {"c.json": content}) / "c.json")
    assert [text for _, text in said(found)] == ["half \ud83d", "whole"]
    assert [reason.split(";")[0] for _, reason in failures(found)] == [
        "it is not UTF-8 text",
        "its fields are not of the usual types",
        "its JSON ends too soon",
    ]


def test_a_note_has_links_a_date_and_its_properties_as_typed():
    text = (
        "---\ndone: no\nat: 12:30\nup: [[Home]]\n---\n[[A|x]] [[dir/B#h]] ![[C#^b]] ![[d.png]] `[[E]]`\n```\n[[F]]\n```"
    )
    (line,) = note_lines("2024-03-01.md", "2024-03-01", text, UTC)
    assert line.text.startswith("2024-03-01\ndone: no\nat: 12:30\n") and line.time == 1709251200
    assert line.data == {"title": "2024-03-01", "links": ["Home", "A", "B", "C"]} and not line.untrusted


def test_templates_clippings_and_drawings():
    def first(name, text):
        return note_lines(name, "N", text, UTC)[0]

    assert first("Templates/N.md", "Name").data["extract"] is False
    assert first("N.md", "---\ncreated: {{date}}\n---\nName").data["extract"] is False
    assert (
        first("Clippings/N.md", "x").untrusted and first("N.md", "---\nsource: https://example.org\n---\nx").untrusted
    )
    drawing = "---\nexcalidraw-plugin: parsed\n---\nSwitch view\n## Text Elements\nPond ^ab12\n\n%%\n## Drawing\n{}\n%%"
    assert first("N.md", drawing).text == "N\nPond"


def test_a_vault_leaves_out_links_conflicts_and_hidden_folders(tmp_path):
    files = {"Cafe\u0301.md": "kept", "A.sync-conflict-20240101-1.md": "no", ".git/a.md": "no", "Latin.md": b"\xc4ngs"}
    vault = write(tmp_path / "vault", files)
    (vault / "loop").symlink_to(vault)
    (vault / "out.md").symlink_to(write(tmp_path, {"outside.md": "no"}) / "outside.md")
    found = read(vault, "obsidian")
    assert said(found) == [(None, "Café\nkept")] and [name for name, _ in failures(found)] == ["Latin.md"]


def test_every_workspace_is_found_and_only_its_memories_are_read(tmp_path):
    files = {
        "credentials/keys.md": "no",
        "workspace/SOUL.md": "Be kind.",
        "workspace/USER.md": "# USER\n\n- **Name:**\n- **Pronouns:** _(optional)_\n\n_(A hint.)_\n",
        "workspace/cloned/README.md": "no",
        "workspace/memory/raw.jsonl": "{}",
        "workspace/memory/auth.json": "{}",
        "workspace/skills/tea/SKILL.md": "Brew.",
        "workspace/skills/tea/bin/run.sh": "echo",
        "workspace/skills/tea/logo.png": b"\x89PNG\xff",
        "workspace-work/USER.md": "- **Name:** Owner\n- **Notes:**\n",
        "workspace-work/memory/2024-03-01.md": "Shipped.",
    }
    found = read(write(tmp_path, files), "memories")
    assert [(line.text, line.data.get("extract")) for line in lines(found)] == [
        ("SOUL\nBe kind.", False),
        ("USER\n- **Name:** Owner", None),
        ("2024-03-01\nShipped.", None),
    ]
    assert Skill("tea", {"SKILL.md": "Brew.", "bin/run.sh": "echo"}) in found
