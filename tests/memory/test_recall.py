import asyncio
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.supervisor import cancel
from memory.events import OWNER, Event, Kind
from memory.faults import Fault
from memory.log import Log
from memory.postgres import open_postgres
from memory.recall import Recall, RecallSettings
from memory.recall.passages import WHOLE_CHARS, spans
from memory.recall.query import Query, Scope
from memory.recall.terms import terms
from memory.secrets import Secrets
from memory.sqlite import open_sqlite
from memory.tables.graph import aliases, entities, mentions
from memory.tables.log import events
from memory.tables.search import passages
from server.cluster.election import Election
from tests.kit.app import ROOT

DAY = 86400
THEMES = [("doctor", "physician"), ("car", "vehicle"), ("invoice", "bill")]


class Memory:
    """Recall over a real database. Its stand-in embedder knows a few synonyms, and nothing else."""

    def __init__(self, database):
        self.database, self.log, self.embedded = database, Log(database, Secrets()), []
        self.recall = Recall(database, self.settings("off"), UTC, self.open)

    def settings(self, model):
        return RecallSettings(automatic_chars=2000, embedding_model=model, least_similarity=0.42)

    async def use(self, model):
        self.recall.configure(self.settings(model), UTC)
        await self.recall.catch_up()

    async def open(self, model, _):
        async def embed(texts):
            self.embedded += texts
            marks = [[float(any(word in text for word in theme)) for theme in THEMES] for text in texts]
            return [[*row, float(not any(row)), *[0] * len(model)] for row in marks]

        return embed

    async def add(self, *texts, thread=None, kind=Kind.MESSAGE, audience=OWNER, untrusted=False, **more):
        """Each text has a thread of its own, unless one is named."""
        more = {"speaker": "Ana", "source": "http", **more}
        new = [Event(thread or str(hash(text)), kind, text, audience, untrusted, **more) for text in texts]
        return (await self.database.write(lambda connection: [self.log.add(connection, e) for e in new]))[-1]

    async def found(self, question, audience=OWNER, room=4000, untrusted=False):
        return [hit.text for hit in (await self.recall.search(question, audience, room, untrusted=untrusted)).hits]

    async def indexed(self):
        index, scope = self.recall.indexer.vectors.index, Scope(OWNER, True, ())
        vector = await self.recall.indexer.vectors.of("doctor car invoice", 60)
        return len(await self.database.read(lambda connection: index.nearest(connection, vector, scope, 99)))

    async def beside(self, message, source="http"):
        said = await self.add(message, source=source)
        found = await self.recall.relevant(message, OWNER, 2000, untrusted=False, known={said.id})
        return [hit.text for hit in found.hits]


@pytest.fixture
async def memory(tmp_path, database_url):
    database = await (open_postgres(database_url) if database_url else open_sqlite(tmp_path / "db"))
    yield Memory(database)
    await database.close()


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("We bought two bicycles", "when did I buy a bicycle?"),
        ("我的护照放在书房的抽屉里", "护照在哪里？"),
        ("我养了一只猫", "猫"),
        ("歯医者の予約は金曜日です", "歯医者はいつですか"),
        ("여권은 서랍에 있습니다", "여권 어디"),
        ("Я оставил ключи у соседки", "где ключ?"),
        ("La reunión con el Señor Muñoz", "REUNION munoz"),
        ("Die Versicherungen sind bezahlt", "Versicherung"),
        ("मेरा पासपोर्ट दराज में है", "पासपोर्ट"),
    ],
)
async def test_words_are_found_in_any_language(memory, said, asked):
    await memory.add("Lunch is at noon", "今天天气很好", said, "明日は雨です")
    assert (await memory.found(asked))[0] == said


async def test_an_answer_is_found_by_its_question(memory):
    await memory.add("What is your dog called?", thread="t", speaker="Ben")
    await memory.add("Biscuit, after my gran's baking.", thread="t")
    await memory.add(*(f"Filler line {n}" for n in range(20)))
    assert "Biscuit, after my gran's baking." in await memory.found("name of Ana's dog", room=140)


async def test_the_speaker_and_the_date_decide_between_equals(memory):
    for speaker, month, place in (("Ana", 3, "Lyon"), ("Ben", 3, "Oslo"), ("Ana", 8, "Riga"), ("Ben", 8, "Bern")):
        await memory.add(f"I travelled to {place}", speaker=speaker, time=datetime(2023, month, 9).timestamp())
    assert (await memory.found("Where did Ben travel in March 2023?"))[0] == "I travelled to Oslo"
    assert (await memory.found("Where did Ana travel on 9 August, 2023?"))[0] == "I travelled to Riga"
    await memory.add("The gate is painted", time=time.time() - DAY)
    assert await memory.beside("What did I tell you yesterday?") == ["The gate is painted"]


async def test_a_long_message_is_searchable_throughout(memory):
    await memory.add("Nothing of note here. " * 10_000 + "The vault code is 7713. " + "More of the same. " * 500)
    best = (await memory.found("vault code"))[0]
    assert "7713" in best and len(best) < 4000


@pytest.mark.parametrize("model", ["off", "toy"])
async def test_the_scope_applies_before_any_cut(memory, each_database, model):
    await memory.add("The physician's gift is a scarf", audience="member")
    await memory.add("The doctor's gift is a hat")
    await memory.add(*(f"doctor gift gift {n}" for n in range(300)), untrusted=True)
    await memory.use(model)
    assert await memory.found("doctor gift", "member") == ["The physician's gift is a scarf"]
    found = await memory.recall.search("doctor gift", OWNER, 4000, untrusted=False)
    assert len(found.hits) == 2 and found.withheld > 0
    assert await memory.found("doctor", "stranger", untrusted=True) == []


async def test_automatic_recall_is_picky(memory):
    await memory.add(
        "The boiler was serviced in May", "The boiler was serviced in May!", "When was the boiler serviced?"
    )
    await memory.add("Okay, got it.", "Hi there, the cat is out", kind=Kind.REPLY)
    await memory.add("Write down that the garden needs weeding")
    (recalled,) = await memory.beside("When did the boiler get serviced?")
    assert recalled.startswith("The boiler was serviced in May")
    assert await memory.beside("hi") == await memory.beside("Explain how volcanoes form") == []


async def test_a_later_denial_is_no_duplicate(memory):
    await memory.add("I like coffee", time=time.time() - 9 * DAY)
    await memory.add("I don't like coffee", time=time.time() - 8 * DAY)
    assert "I don't like coffee" in await memory.beside("Do I like coffee?")


@pytest.mark.parametrize(
    "asked",
    [
        "What happened the day before yesterday?",
        "Recap what we discussed two days ago",
        "¿Qué hice anteayer?",
        "前天呢？",
    ],
)
async def test_looking_back_on_a_day_brings_what_was_said_then(memory, monkeypatch, asked):
    now = datetime(2024, 5, 9, 12, tzinfo=UTC)
    monkeypatch.setattr("memory.recall.datetime", SimpleNamespace(now=lambda zone: now))
    for days, said in enumerate(["The gate is painted", "The boiler is mended", "The fence fell"], 1):
        await memory.add(said, time=now.timestamp() - days * DAY)
    assert await memory.beside(asked) == ["The boiler is mended"]


async def test_an_english_embedder_does_not_judge_other_languages(memory):
    await memory.add("Мой брат живёт в Казани", "Mi coche es rojo")
    await memory.use("all-MiniLM")  # like the real one, the stand-in takes all that it does not know to be alike
    assert await memory.beside("Сколько будет два плюс два?") == await memory.beside("¿Cuál es la capital?") == []
    assert await memory.beside("Где живёт мой брат?") == ["Мой брат живёт в Казани"]


async def test_what_was_said_today_on_another_channel_is_at_hand(memory):
    await memory.add("I was in Porto", source="telegram", time=time.time() - 3 * DAY)
    await memory.add("A member's words", source="telegram", audience="member")
    await memory.add("I am at the dentist until four", source="telegram")
    assert await memory.beside("Am I free?") == ["I am at the dentist until four"]
    assert await memory.beside("thanks!") == await memory.beside("Any plans?", source="telegram") == []


async def test_a_name_brings_the_events_that_the_graph_ties_to_it(memory):
    event = await memory.add("My sister moved to Porto")
    scope = {"audience": OWNER, "untrusted": False}
    await memory.database.execute(entities.insert().values(id=1, name="Priya", detail="", kind="person", **scope))
    await memory.database.execute(aliases.insert().values(key="priya", entity=1, event=event.id, name="", detail=""))
    await memory.database.execute(mentions.insert().values(entity=1, event=event.id, quote="", time=0, **scope))
    assert await memory.found("Priya") == await memory.beside("Where is Priya?") == [event.text]
    assert await memory.found("Priya", "member") == []


async def test_another_embedder_indexes_again_and_the_same_one_does_not(memory, each_database):
    await memory.add("My physician is kind", "The vehicle is red")
    assert await memory.found("doctor") == []
    for model in ("toy", "wider toy"):
        memory.embedded.clear()
        await memory.use(model)
        assert len(memory.embedded) == 2 and (await memory.found("doctor"))[0] == "My physician is kind"
    await memory.use("off")
    memory.embedded.clear()
    await memory.use("wider toy")
    assert not memory.embedded and (await memory.found("car"))[0] == "The vehicle is red"
    await memory.recall.rebuild()
    assert (await memory.found("car"))[0] == "The vehicle is red" and await memory.indexed() == 2


async def test_deleting_or_rewriting_an_event_leaves_nothing_of_it(memory, each_database, tmp_path):
    deleted, rewritten = await memory.add("physician zq7741xkv"), await memory.add("vehicle wj5519ypd")
    await memory.use("toy")
    await memory.database.execute(events.delete().where(events.c.id == deleted.id))
    await memory.database.execute(events.update().where(events.c.id == rewritten.id).values(text="a bill"))
    assert await memory.found("doctor car zq7741xkv wj5519ypd") == [] and await memory.found("bill") == ["a bill"]
    await memory.recall.catch_up()
    assert await memory.indexed() == len(await memory.database.rows(passages.select())) == 1
    assert await memory.found("invoice") == ["a bill"]
    await memory.database.scrub()
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"7741xkv" not in stored and b"5519ypd" not in stored and b"physi" not in stored


async def test_no_question_is_read_as_search_syntax(memory):
    await memory.add("near the pier")
    for question in ('"', "NEAR(a b)", "pier* OR -x:", "\ud800 \0", "", "31 February 2023", "0 days ago", "2023-13-45"):
        assert await memory.found(question) in ([], ["near the pier"])


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "字", "x" * 400]), max_size=60).map("".join))
def test_passages_cover_the_text(text):
    cuts = list(spans(text))
    assert "".join(text[start:stop] for start, stop in cuts) == text
    assert all(stop - start <= WHOLE_CHARS for start, stop in cuts) and all(a[1] == b[0] for a, b in pairwise(cuts))


@given(st.text())
def test_a_term_holds_nothing_that_an_index_would_split_or_obey(text):
    for term in terms(text) + Query.read(text, datetime.now(UTC)).terms:
        assert term.split() == [term] and all(mark.isalnum() or not mark.isascii() for mark in term)


async def test_a_search_waits_for_a_model_that_loads_but_not_for_one_that_downloads(memory, monkeypatch):
    monkeypatch.setattr("memory.recall.START_SECONDS", 0.01)
    downloaded = asyncio.Event()

    async def open_slowly(model, on_download):
        if model == "far":
            on_download()
            await downloaded.wait()
        return await memory.open(model, on_download)

    await memory.add("My physician is kind", "Thanks!")
    await memory.use("toy")
    assert memory.embedded == ["My physician is kind"]
    for model, expected in (("toy", ["My physician is kind"]), ("far", [])):
        memory.recall = Recall(memory.database, memory.settings(model), UTC, open_slowly)
        running = asyncio.create_task(memory.recall.run())
        await asyncio.sleep(0)
        assert await memory.found("doctor") == expected and memory.recall.indexer.settled.is_set()
        await cancel(running)


def test_a_search_by_words_needs_no_numpy():
    check = "import sys, memory.recall.search; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check], cwd=ROOT) == 0


async def test_several_machines_embed_each_passage_once(postgres):
    url = postgres.new_database()
    machines = [(Memory(await open_postgres(url)), Election(url)) for _ in range(2)]
    (one, _), (other, _) = machines
    for machine, election in machines:
        machine.recall.indexer.lead = election.lead
    await one.add("My physician is kind", *(f"Filler line {n}" for n in range(150)))
    await asyncio.gather(one.use("toy"), other.use("toy"))
    assert len(one.embedded) + len(other.embedded) == 151
    for machine, election in machines:
        assert (await machine.found("doctor"))[0] == "My physician is kind"
        await election.close()
        await machine.database.close()


async def test_a_database_without_pgvector_is_refused_in_one_sentence(postgres):
    url = postgres.new_database()
    with psycopg.connect(url) as connection:
        connection.execute("CREATE ROLE plain LOGIN; GRANT ALL ON SCHEMA public TO plain")
    with pytest.raises(Fault, match="CREATE EXTENSION vector"):
        await open_postgres(url.replace("famulus@", "plain@"))
