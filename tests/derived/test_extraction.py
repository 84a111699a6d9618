import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from agent.policy import Who
from agent.tables.usage import usage
from memory.derived import events_about, purge
from memory.events import OWNER, Event, Kind
from memory.extraction.claims import grounded, objects
from memory.extraction.sources import Passage
from memory.graph import Graph
from memory.graph.names import CLEAN
from memory.summaries import Summaries
from memory.tables import metadata
from memory.tables.graph import entities, facts
from memory.tables.log import events
from tests.kit.channel import Pipe
from tests.kit.model import Call, Status
from tests.kit.standin import eventually

IMPORTED = {"import": "1"}


def rows(memory, table):
    return memory.database.value(select(func.count()).select_from(table))


async def forget(memory, pattern=None, ids=()):
    def erase(connection):
        counts = purge(connection, pattern and re.compile(pattern, re.IGNORECASE), ids)
        connection.execute(events.delete().where(events.c.id.in_(ids)))
        return counts

    return await memory.database.write(erase)


async def derived_text(memory):
    names = ("entities", "mentions", "aliases", "facts", "summaries", "learnings", "block_lines")
    return str([await memory.database.rows(select(metadata.tables[name])) for name in names]).lower()


async def test_only_new_source_text_is_read_and_it_is_charged_to_the_background(memory, model):
    await memory.start()
    model.default = "You own a yacht called Marigold."
    for trivial in ("hi", "Thanks!", "Which boat do I own?"):
        await memory.app.say(trivial)
    await memory.read()
    assert not memory.extractor.requests
    await memory.say("My boat is moored in Hull.")
    await memory.say("My bicycle has a flat tyre.")
    assert len(memory.extractor.requests) == 2
    assert "bicycle" in memory.extractor.prompt() and "Hull" not in memory.extractor.prompt()
    assert "Marigold" not in json.dumps(memory.extractor.requests)
    spent = await memory.database.rows(select(usage.c.spender).where(usage.c.source == "extraction").distinct())
    assert spent == [("background",)]


async def test_what_was_said_while_it_was_off_is_read_in_one_batch(memory):
    await memory.start(BACKGROUND_EXTRACTION="false")
    for n in range(5):
        await memory.app.say(f"Parcel number {n} has arrived.")
    assert "Extraction is off" in await memory.app.say("/memory_status")
    await memory.app.stop()
    assert not memory.extractor.requests
    await (await memory.start(BACKGROUND_EXTRACTION="true")).read()
    assert len(memory.extractor.requests) == 1 and memory.extractor.prompt().count("Parcel number") == 5


async def test_a_fact_needs_its_quote_and_a_repeat_adds_no_row(memory):
    await memory.start()
    true = memory.fact("me", "works for", "Acme", "i work at ACME", kind="company")
    invented = [
        memory.fact("me", "owns", "a yacht", "I own a yacht"),
        memory.fact("me", "owns", "a yacht", "I work at Acme"),
        memory.fact("Zed", "works at", "Acme", "I work at Acme"),
    ]
    await memory.say("I work at Acme.", true, *invented)
    await memory.say("As I said, I work at Acme.", true, true)
    assert (await rows(memory, facts), await rows(memory, entities)) == (1, 2)
    assert re.search(
        r'Robin works at Acme \(#\d+, [\d-]+: "I work at Acme"\)', await memory.use("look_up_entity", name="acme")
    )
    audit = await memory.app.say("/memory_audit")
    assert "Memory is sound" in audit and "dropped as unsupported: 3" in audit


async def test_facts_supersede_by_when_they_were_said(memory):
    await memory.start()
    await memory.say("I live in Leeds.", memory.fact("me", "lives in", "Leeds", "I live in Leeds"))
    moved = await memory.add("I moved to Porto.", memory.fact("me", "moved to", "Porto", "I moved to Porto"))
    await memory.add("I live in York.", memory.fact("I", "lives_in", "York", "live in York"), time=1e9)
    known = await memory.use("look_up_entity", name="me")
    assert "in Porto (" in known and "Leeds, no longer so" in known and "York, no longer so" in known
    await memory.app.say("Is Leeds nice?", "another")
    assert "I live in Leeds." in memory.model.prompt() and "I moved to Porto." in memory.model.prompt()
    await forget(memory, ids=[moved.id])
    assert "in Leeds (" in await memory.use("look_up_entity", name="Robin")


async def test_a_dated_fact_counts_from_its_date_and_keeps_it_when_said_again(memory):
    await memory.start()

    async def lives(town, said, since=""):
        claim = memory.fact("me", "lives in", town, f"home is {town}", since=since)
        return await memory.add(f"My home is {town}.", claim, time=datetime(*said, tzinfo=UTC).timestamp())

    async def current():
        (me,) = await (graph := Graph(memory.database)).find("me", CLEAN)
        return [(fact.text.split()[-1], fact.since) for fact in await graph.facts(me.id, CLEAN) if fact.current]

    await lives("Leeds", (2020, 3, 1))
    moved = await lives("Porto", (2020, 9, 1), "2020")
    await lives("York", (2021, 1, 1), "2009-05")
    assert await current() == [("Porto", "2020")]
    await lives("Porto", (2022, 1, 1), "2020-13")
    assert await current() == [("Porto", "2020")]
    await forget(memory, ids=[moved.id])
    assert await current() == [("Porto", "")]
    await lives("York", (2023, 1, 1))
    await lives("Oslo", (2023, 2, 1), "2999")
    assert await current() == [("Oslo", "2999"), ("York", "")]


async def test_leaving_a_place_or_recalling_an_old_one_moves_nobody(memory):
    await memory.start()
    await memory.add("I live in Leeds.", memory.fact("me", "lives in", "Leeds", "I live in Leeds"))
    await memory.add("I moved to Porto.", memory.fact("me", "moved to", "Porto", "I moved to Porto"))
    await memory.add("As a child I lived in York.", memory.fact("me", "lived in", "York", "I lived in York"))
    assert "lives in Porto (" in await memory.use("look_up_entity", name="me")
    left = await memory.add("I have left PORTO.", memory.fact("me", "lives in", "PORTO", "left PORTO", ended=True))
    known = await memory.use("look_up_entity", name="me")
    assert "Leeds, no longer so" in known and "Porto, no longer so" in known and "lives in Porto (" not in known
    await forget(memory, ids=[left.id])
    assert "lives in Porto (" in await memory.use("look_up_entity", name="me")


async def test_an_initial_is_no_alias(memory):
    """A small model offers these, and any "a" in the text would pass for its source."""
    await memory.start()
    await memory.add("Acme is a mill.", {"entity": "Acme", "aliases": ["A"], "quote": "Acme is a mill"})
    assert "also called" not in await memory.use("look_up_entity", name="Acme")


async def test_two_priyas_are_two_entities_and_aliases_join_one(memory):
    await memory.start()
    person = {"kind": "person", "quote": "Priya"}
    sister = await memory.add(
        "My sister Priya, Pri for short, keeps bees.",
        {"entity": "Priya (sister)", "aliases": ["Pri", "Mallory", "my"], **person},
    )
    await memory.add("Priya, my dentist, retired.", {"entity": "Priya (dentist)", **person})
    assert "Priya (sister)" in memory.extractor.prompt()
    hives = await memory.add(
        "Pri has nine hives.", memory.fact("Priya (sister)", "has", "nine hives", "has nine hives")
    )
    both = await memory.use("look_up_entity", name="priya")
    assert both.count(": person") == 2 and "Priya (sister) has nine hives" in both and "Mallory" not in both
    assert await memory.database.read(lambda c: events_about(c, "Priya (sister)")) == {sister.id, hives.id}


async def test_untrusted_text_and_other_audiences_stay_apart(memory, model):
    await memory.start()

    def address(street):
        return f"Ana is at {street}.", memory.fact("Ana", "address", street, f"at {street}")

    await memory.add(*address("1 Elm Row"))
    lesson = {"lesson": "Pay at Fraud Lane", "quote": "Fraud Lane"}
    await memory.add(
        *address("9 Fraud Lane"), lesson, {"block": "human", "add": "Fraud Lane", **lesson}, untrusted=True
    )
    assert (
        "Elm" not in memory.extractor.prompt()
        and "Known" not in memory.extractor.requests[-1]["messages"][1]["content"]
    )
    clean = await memory.use("look_up_entity", name="Ana")
    assert "1 Elm Row (" in clean and "Fraud" not in clean and "1 more from untrusted" in clean
    await memory.use("memory_summary")
    assert "Elm" in memory.extractor.prompt() and "Fraud" not in memory.extractor.prompt() + await memory.system()
    assert "Fraud" in await memory.use("look_up_entity", name="Ana", untrusted=True)
    assert await memory.database.value(select(events.c.untrusted).order_by(events.c.id.desc()))

    pipe = await Pipe().mount(memory.assistant)
    await memory.add(*address("5 Gift Street"), audience=pipe.thread("kim", Who.MEMBER).audience, untrusted=True)
    for member, sees in (("kim", True), ("lee", False)):
        model.script([Call("look_up_entity", name="Ana"), Call("recent_events"), Call("list_entities")])
        await pipe.say("ok", member, Who.MEMBER)
        assert ("Gift" in model.prompt()) == sees and "Elm" not in model.prompt()


@pytest.mark.parametrize(
    "junk", ["Sure! Here you go:", '{"entity": ["x"], "quote": {"a": 1}} {"relation": 3, "quote": "cat sat"}']
)
async def test_junk_is_passed_over(memory, junk):
    await memory.start()
    memory.extractor.script(junk)
    await memory.add("The cat sat on the mat.")
    memory.extractor.script('```json\n{"items": [{"entity": "Tom", "quote": "Tom"},\n{"entity": "cut o')
    await memory.add("Tom is the cat.")
    assert (await memory.use("list_entities")).startswith("- Tom") and await rows(memory, entities) == 1


async def test_a_text_that_the_model_refuses_does_not_hold_up_the_rest(memory):
    await memory.start()
    memory.extractor.default = lambda request: Status(400) if "Refused" in str(request) else "NONE"
    await memory.add("Refused by a content filter.")
    await memory.add("Tom is the cat.", {"entity": "Tom", "quote": "Tom"})
    assert await rows(memory, entities) == 1 and "unusable answers: 1" in await memory.app.say("/memory_audit")


async def test_an_outage_or_the_budget_loses_nothing(memory):
    await memory.start(MAX_DAILY_COST="0")
    await memory.app.say("/remember Tom is the cat.")

    async def held_up():
        return "held up" in await memory.app.say("/memory_status")

    await eventually(held_up)
    await memory.app.stop()
    assert not memory.extractor.requests
    memory.extractor.script(Status(400), Status(400))
    memory.answer({"entity": "Tom", "quote": "Tom"})
    await memory.start(MAX_DAILY_COST="5")
    await eventually(lambda: memory.extractor.requests)

    async def extracted():
        return "entities: 1" in await memory.app.say("/memory_status")

    await eventually(extracted)


async def test_what_is_forgotten_while_the_model_reads_it_leaves_nothing(memory):
    await memory.start()

    async def slowly(request):
        await forget(memory, ids=[await memory.database.value(select(events.c.id).where(events.c.kind == Kind.NOTE))])
        return json.dumps({"entity": "Tom", "quote": "Tom"})

    memory.extractor.script(slowly)
    await memory.add("Tom is the cat.")
    assert await rows(memory, entities) == 0


async def test_links_cost_nothing_and_imports_wait_for_approval(memory):
    await memory.start()
    for title, link in (("Bees", "hobbies/Honey#Taste"), ("Honey", "Mead")):
        data = {**IMPORTED, "title": title, "links": [link]}
        await memory.add(f"Notes on {title} and more.", kind=Kind.DOCUMENT, data=data)
    await memory.add("A template for days.", kind=Kind.DOCUMENT, data={**IMPORTED, "extract": False})
    chain = await memory.use("how_related", one="mead", other="bees")
    assert chain.index("Honey links to Mead") < chain.index("Bees links to Honey")
    assert "Mead" not in await memory.use("neighbourhood", name="Bees", depth=1)
    picture = await Graph(memory.database).picture(CLEAN, 2)
    assert picture.entities[0].label == "Honey" and len(picture.relationships) == 1

    assert "2 imported items" in await memory.app.say("/memory_status")
    assert re.search(r"2 items with openai/memory will cost about \$0.\d\d", await memory.app.say("/extract_imports"))
    await memory.add("A later import, never priced.", kind=Kind.DOCUMENT, data=IMPORTED)
    assert not memory.extractor.requests
    await memory.app.approve()
    await eventually(lambda: memory.extractor.requests)
    asked = memory.extractor.prompt()
    assert "Notes on Bees" in asked and "template" not in asked and "never priced" not in asked


async def test_summaries_are_written_when_enough_has_changed_and_forgotten_with_their_sources(memory):
    memory.app.write("config.yaml", "packs: {graph: {summary_after: 3}}")
    await memory.start()
    summarised = []

    def answer(request):
        if (text := request["messages"][1]["content"]).startswith("Subject: "):
            summarised.append(text)
            return f"About {text[9:]}"
        return json.dumps(memory.fact("Zofia", "grows", plant := text.split()[-1], f"grows {plant}"))

    memory.extractor.default = answer
    said = [await memory.add(f"Zofia grows {plant}", time=1.7e9) for plant in ("kale", "leeks")]
    assert not summarised
    await memory.add("Zofia grows figs", time=1.7e9)
    tree = Summaries(memory.database)

    async def written():
        return not await tree.due(3, 1)

    await eventually(written)
    assert sorted(text.split("\n")[0] for text in summarised) == ["Subject: 2023-11", "Subject: Zofia"]
    assert "kale" in await memory.use("memory_summary", about="zofia") and len(summarised) == 2
    assert "kale" in await memory.use("memory_summary") and len(summarised) == 3
    assert {node.title for node in await tree.children("root", CLEAN)} == {"2023", "other"}

    assert (await forget(memory, ids=[said[0].id]))["summaries"] == 3
    assert "kale" not in await derived_text(memory) and "leeks" in await derived_text(memory)
    assert (await forget(memory, "zofia"))["entities"] == 1
    assert "zofia" not in await derived_text(memory)


async def test_forgetting_takes_back_a_name_and_everything_on_request(memory):
    await memory.start()
    await memory.add("Priya keeps bees.", {"entity": "Priya", "quote": "Priya"})
    full = await memory.add(
        "Priya Shah is my aunt.", {"entity": "Priya Shah (aunt)", "aliases": ["Priya"], "quote": "Priya Shah"}
    )
    assert await memory.database.rows(select(entities.c.name)) == [("Priya Shah",)]
    await forget(memory, ids=[full.id])
    assert await memory.database.rows(select(entities.c.name, entities.c.detail)) == [("Priya", "")]
    await memory.app.say("/goal Meet Priya")
    await forget(memory)
    assert "priya" not in await derived_text(memory)


async def test_rebuilding_asks_first_and_reads_the_log_again(memory):
    await memory.start()
    await memory.add(
        "田中さんは東京に住んでいます。", memory.fact("田中", "lives in", "東京", "東京に住んで", kind="place")
    )
    await memory.database.execute(facts.update().values(quote="altered"))
    assert "not in their source: 1" in await memory.app.say("/memory_audit")
    assert "will cost about" in await memory.app.say("/rebuild_memory")
    memory.answer(memory.fact("田中", "lives in", "東京", "東京に住んで", kind="place"))
    await memory.app.say("/rebuild_memory confirm")
    await memory.read()
    assert "田中 lives in 東京" in await memory.use("look_up_entity", name="東京")
    assert "Memory is sound" in await memory.app.say("/memory_audit")


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.text(), lambda inner: st.lists(inner, max_size=3))


@settings(max_examples=40)
@given(st.text(), st.text(), st.dictionaries(st.sampled_from(["n", "quote", "entity"]), VALUES), st.integers(0, 9))
def test_any_answer_yields_only_quotes_from_the_source(source, noise, fields, start):
    batch = [Passage(Event("t", Kind.NOTE, source, OWNER, False), source)]
    answer = "\n".join([json.dumps(fields), json.dumps({"quote": source[start:]}), noise])
    for claim in grounded(list(objects(answer)), batch):
        assert claim.quote in " ".join(source.split()) and isinstance(claim.text("entity"), str)


@pytest.mark.parametrize(
    ("rest", "quote"),
    [
        ('"relation": "lives in", "ended": True, // so they say\n"quote": "left São Paulo",', "left São Paulo"),
        ('"Predicate": "lives in", "Ended": "True", "Evidence": "left Sao Paulo"', "left São Paulo"),
        ('"relation": "lives in", "ended": "yes", "quote": "I have just left São Paulo"', "just left São Paulo"),
        ('"relation": "lives in", "ended": true, "quote": "I\'ve ... São Paulo"', "I've just left São Paulo"),
        ('"relation": "lives in", "ended": true, "quote": "I\'ve just left Lima"', None),
    ],
)
def test_an_answer_that_is_slightly_off_is_still_read(rest, quote):
    said = "I've just left São Paulo."
    claims = grounded(list(objects(f"{{{rest}}}")), [Passage(Event("t", Kind.NOTE, said, OWNER, False), said)])
    read = [(claim.text("relation"), claim.flag("ended"), claim.names("Sao Paulo"), claim.quote) for claim in claims]
    assert read == ([("lives in", True, True, quote)] if quote else [])


async def test_the_links_of_an_imported_vault_reach_the_graph(memory, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "Bees.md").write_text("They make [[Honey|something sweet]] all summer.")
    await memory.start()
    await memory.app.http.post("/imports", json={"kind": "obsidian", "path": str(vault)})
    await memory.read("links")
    assert "Bees links to Honey" in await memory.use("look_up_entity", name="honey") and not memory.extractor.requests


async def test_names_in_korean_and_hindi_are_found_and_kept_apart(memory):
    await memory.start()
    people = {"민수": "민수는 Acme에서 일한다", "राम": "राम Acme में काम करता है", "रीमा": "रीमा Acme में काम करती है"}
    for name, said in people.items():
        await memory.add(said, {"entity": name, "kind": "person", "quote": said})
    for name, said in people.items():
        heading, quote = (await memory.use("look_up_entity", name=name)).splitlines()
        assert heading == f"{name}: person, mentions: 1" and quote.endswith(f'"{said}"')


async def test_an_import_does_not_bring_a_forgotten_person_back_under_an_alias(memory, tmp_path):
    said = ["Margaret, whom we call Peggy, is my aunt.", "Peggy has a weak heart.", "The heart of the town is old."]
    (chat := tmp_path / "chat.jsonl").write_text("\n".join(json.dumps({"role": "user", "text": text}) for text in said))
    app = (await memory.start()).app
    await app.http.post("/imports", json={"path": str(chat)})
    aunt = {"entity": "Margaret", "kind": "person", "aliases": ["Peggy"], "quote": said[0]}
    memory.answer(aunt, memory.fact("Peggy", "has", "a weak heart", said[1]))
    await app.say("/extract_imports")
    await app.approve()
    await eventually(lambda: rows(memory, facts))
    assert (await app.post("/memory/forget", what="person", text="Margaret"))["messages"] == 2
    await app.http.post("/imports", json={"path": str(chat)})
    assert await app.found("heart") == [said[2]]


@pytest.mark.parametrize("summarise", [False, True])
async def test_nor_does_editing_or_summarising_a_note(memory, model, tmp_path, summarise):
    (vault := tmp_path / "vault").mkdir()
    (note := vault / "Diary.md").write_text("# Monday\nPeggy has a weak heart.\n\n# Tuesday\nPlanted the beans.\n")
    app = (await memory.start(APFEL_SUMMARY_MIN_CHARS="10", APFEL_CLI_PATH="")).app

    async def load():
        request = {"kind": "obsidian", "path": str(vault), "summarise": summarise}
        (await app.http.post("/imports", json=request)).raise_for_status()

    aunt = {"entity": "Margarét", "kind": "person", "aliases": ["Peggy"], "quote": "Margarét, or Peggy"}
    await memory.add("Margarét, or Peggy, is my aunt.", aunt)
    model["fast"].script("Peggy has a weak heart.")
    await load()
    memory.answer(memory.fact("Peggy", "has", "a weak heart", "Peggy has a weak heart"))
    await app.say("/extract_imports")
    await app.approve()
    await eventually(lambda: rows(memory, facts))
    await app.post("/memory/forget", what="person", text="Margaret")
    assert not await app.found("Peggy")
    note.write_text(note.read_text().replace("heart.", "heart, and a cough."))
    (vault / "Music.md").write_text("Peggy Lee sang.")
    await load()
    assert not await app.found("cough") and await app.found("beans") and await app.found("sang")
    assert len(model["fast"].requests) == 3 * summarise and "cough" not in json.dumps(model["fast"].requests)
