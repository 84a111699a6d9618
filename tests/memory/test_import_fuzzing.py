"""However an export is bent, each message is imported or something is reported."""

import copy
import json
from datetime import UTC
from functools import reduce
from operator import getitem

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory.faults import Fault
from memory.frontmatter import split_front_matter
from memory.imports.chats import ChatFile
from memory.imports.items import Item, LeftOut
from memory.imports.notes import note_lines
from memory.imports.reader import read_record
from memory.imports.voices import Voices
from tests.memory.test_import_formats import lines, node, read, zipped

TIME = "2024-03-01T10:00:00Z"
MISSING = object()
ODD = [MISSING, None, True, 0, -1.5, 1e999, 10**30, "", "novel", "\ud83d", [], [None], [[7]], {}, {"novel": {}}]
SHAPES = {
    "chatgpt": {
        "id": "c",
        "title": None,
        "create_time": 1.7e9,
        "current_node": "c",
        "mapping": {
            "root": {"parent": None, "message": None},
            "a": node("root", "user", "said1", time=1.7e9, metadata={}, recipient="all"),
            "b": node("a", "assistant", "said2", time=1.7e9 + 1),
            "c": node("b", "user", {"content_type": "audio_transcription", "text": "said3"}, time=1.7e9 + 2),
        },
    },
    "claude": {
        "uuid": "c",
        "created_at": TIME,
        "chat_messages": [
            {"uuid": "a", "sender": "human", "text": "said1", "attachments": [{"extracted_content": "said2"}]},
            {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "text": "said3", "created_at": TIME},
            {
                "uuid": "c",
                "parent_message_uuid": "b",
                "sender": "human",
                "content": [{"type": "text", "text": "said4"}],
            },
        ],
    },
    "project": {"uuid": "p", "name": "N", "prompt_template": "said1", "docs": [{"filename": "a", "content": "said2"}]},
    "memories": {"conversations_memory": "said1", "project_memories": {"p": "said2"}},
    "messages": {
        "id": 1,
        "messages": [
            {"role": "user", "content": "said1", "timestamp": 1709290000000},
            {"author": {"role": "assistant"}, "content": [{"type": "output_text", "text": "said2"}]},
        ],
    },
    "line": {"conversation": "c", "speaker": "B", "time": TIME, "text": "said1"},
    "session": {"type": "message", "message": {"role": "user", "content": [{"type": "text", "text": "said1"}]}},
}
EXPORT = json.dumps([*SHAPES.values()]).encode()


def paths(value, above=()):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*above, key)
        yield from paths(value[key], (*above, key))


def bent(shape, path, value):
    holder = reduce(getitem, path[:-1], record := copy.deepcopy(shape))
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return record


def sayings(text):
    return {f"said{number}" for number in range(5) if f"said{number}" in text}


def parse(record):
    return list(read_record(ChatFile("chat", "file", Voices("Owner", UTC)), record, "record 1", 1.0))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_wrong_value_in_any_field_loses_nothing_silently(shape):
    assert [type(found) for found in parse(shape)] == [Item]
    for path in paths(shape):
        for value in ODD:
            found = parse(record := bent(shape, path, value))
            kept = sayings(" ".join(line.text for line in lines(found)))
            assert kept == sayings(str(record)) or any(isinstance(each, LeftOut) for each in found), (path, value)
            assert all(isinstance(line.speaker, str | None) for line in lines(found)), (path, value)


@pytest.mark.parametrize(
    ("shape", "path", "field"),
    [
        ("chatgpt", ("mapping", "b", "message", "author", "role"), "role"),
        ("chatgpt", ("mapping", "b", "message", "content", "content_type"), "type"),
        ("claude", ("chat_messages", 1, "sender"), "role"),
        ("claude", ("chat_messages", 2, "content", 0, "type"), "type"),
        ("messages", ("messages", 1, "content", 0, "type"), "type"),
    ],
)
def test_an_unknown_role_or_type_is_named_and_the_rest_is_kept(shape, path, field):
    skipped, item = parse(bent(SHAPES[shape], path, "novel"))
    assert skipped == LeftOut(f"a message, or a part of one, has an unknown {field}", "record 1: novel")
    assert item.lines[0].text == "said1"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "conversations.json"


@settings(max_examples=40)
@given(st.integers(1, len(EXPORT) - 1))
def test_a_cut_export_says_so_and_keeps_its_whole_records(file, size):
    file.write_bytes(EXPORT[:size])
    *whole, last = read(file)
    assert last.failed and all(isinstance(each, Item) for each in whole)
    assert len(whole) == sum(json.dumps(shape).encode() in EXPORT[:size] for shape in SHAPES.values())


@given(st.booleans(), st.integers(0, 1000), st.integers(0, 8), st.binary(min_size=1, max_size=4))
def test_damaged_bytes_give_a_report_or_a_fault(file, zips, place, width, noise):
    content = zipped({file.name: EXPORT}) if zips else EXPORT
    place = place * len(content) // 1000
    file.write_bytes(content[:place] + noise + content[place + width :])
    try:
        found = read(file)
    except Fault as fault:
        assert "zip is damaged" in str(fault)
    else:
        assert all(isinstance(each, Item | LeftOut) for each in found)


YAML = ["---\n", "...\n", "\n", "  ", "\t", "a: ", "date: ", "- ", "? ", "[", "]", "{", "}", '"', "|\n", "&x ", "*x"]
YAML += ["!!binary ", "<<: ", "#", "%", "\0", "\ud83d", '"\\U99999999"', "2024-02-30", "0001-01-01", "[[A]]", "\r"]


@example("".join(f"{' ' * depth}a:\n" for depth in range(400)))
@example("a: " + "[" * 90_000)
@given(st.lists(st.sampled_from(YAML), max_size=12).map("".join))
def test_any_front_matter_leaves_the_body_readable(front):
    page = split_front_matter(text := f"---\n{front}\n---\nThe body.")
    assert page.body.endswith("The body.") and all(isinstance(key, str) for key in page.properties)
    assert not (page.problem and page.properties)
    assert note_lines("N.md", "N", text, UTC)[-1].text.endswith("The body.")
