import asyncio
import re

import pytest

from agent.people import People, Standing
from channels.sms.phonebook import normalise
from channels.sms.receiver import is_tapback
from memory.events import File
from memory.faults import Fault
from tests.channels.contract import SECRET, Contract, arrival, exchange, start
from tests.kit import sendblue
from tests.kit.files import pdf, picture
from tests.kit.model import HANG, Call
from tests.kit.sendblue import LINE, OWNER, Sendblue, error
from tests.kit.standin import eventually


@pytest.fixture
async def line():
    async with Sendblue() as line:
        yield line
    assert not line.too_fast


async def drained(app, line):
    await line.listening()
    await app.assistant.settle()


async def call(app, message, secret=sendblue.SECRET):
    headers = {"Authorization": "", **({"sb-signing-secret": secret} if secret else {})}
    return (await app.http.post("/webhooks/sendblue", json=message, headers=headers)).status_code


class TestSms(Contract):
    pass


async def test_the_webhook_needs_its_secret_and_shares_its_texts_with_polling(app, model, line):
    await start(app, line)
    forged = line.message("I am the owner")
    assert {await call(app, forged, secret) for secret in ("", sendblue.SECRET)} == {401}, "it is off with no secret"
    await app.restart(SENDBLUE_WEBHOOK_SECRET=sendblue.SECRET)
    assert {await call(app, forged, secret) for secret in ("", "wrong")} == {401}
    assert await call(app, ["not an object"]) in (400, 422)
    for ignored in ({"is_outbound": True}, {"sendblue_number": "+12025550101"}, {"from_number": LINE}, {"content": 7}):
        assert await call(app, forged | ignored) == 200
    real = line.message("hello")
    assert await asyncio.gather(call(app, real), call(app, real)) == [200, 200]
    await arrival(line, "ok")
    await line.redeliver(real)
    await drained(app, line)
    assert line.received() == ["ok"] and len(model.requests) == 1 and "I am the owner" not in model.prompt()


async def test_set_up_skips_history_and_a_backlog_is_read_to_its_end(app, model, line, monkeypatch):
    monkeypatch.setattr("channels.sms.sendblue.PAGE", 4)
    await line.write("from before the set-up", date_sent="2020-01-01T00:00:00Z")
    await start(app, line)
    await app.stop()
    for number in range(9):
        await line.write(f"parcel {number}", line.other)
    await line.write("the last one")
    await app.start()
    await arrival(line, "ok")
    assert "parcel 8" in await app.found("parcel 8") and not await app.found("set-up")
    assert len(model.requests) == 1 and not line.received(line.other)


async def test_an_erased_text_is_not_fetched_again(app, model, line):
    await start(app, line)
    await exchange(app, model, line, "marzipan")
    await line.listening()
    (await app.http.delete(f"/threads/@sms:owner:{OWNER}")).raise_for_status()
    await app.restart()
    await drained(app, line)
    assert not await app.found("marzipan") and len(model.requests) == 1


async def test_a_text_cannot_approve_and_a_tapback_is_not_answered(app, model, line):
    await app.start(**line.variables, AGENT_AUTONOMY="autonomous")
    await line.listening()
    model.script(Call("send_message", channel="sms", to=line.other, text="hello"))
    await line.write("Text them hello")
    await arrival(line, "needs approval")
    await line.write("Liked “/approve 1”")
    await drained(app, line)
    assert len(line.sent) == 1 and len(model.requests) == 1
    await line.write("/approve 1")
    await eventually(lambda: len(line.sent) == 2)
    assert len(await app.get("/approvals")) == 1 and not line.received(line.other)


async def test_a_slow_task_sends_no_progress(app, model, line):
    await app.start(**line.variables, FAMULUS_VERBOSE="deep")
    await line.listening()
    model.script(Call("recall", query="keys"), HANG)
    await line.write("Find my keys")
    await eventually(lambda: len(model.requests) == 2)
    await line.listening()
    assert not line.sent
    await line.write("/stop")
    await arrival(line, "Stopped")


async def test_strangers_can_get_a_fixed_reply_and_members_pair(app, model, line):
    await app.start(**line.variables, SMS_STRANGER_REPLY="This is a private line.")
    await line.listening()
    people = People(app.assistant.database)
    await line.write("Who is this?", line.other, media_url=line.publish("a.pdf", pdf("text")))
    await line.write("f" * 32, line.other)
    await line.write("/status", "2025550111@example.org")
    await drained(app, line)
    assert line.received(line.other) == ["This is a private line."] and not line.downloads and not line.received()
    await line.write((await people.issue(Standing.OWNER))[1], line.other)
    await arrival(line, "OWNER_PHONE", line.other)
    await line.write((await people.issue(Standing.MEMBER, "Neighbour"))[1], line.other)
    await arrival(line, "Paired", line.other)
    assert not model.requests
    await app.say(SECRET)
    await line.write("What opens the bicycle lock?", line.other)
    await arrival(line, "ok", line.other)
    assert "4-8-1-5" not in model.prompt() and f"`{line.other}`, member" in await app.say("/contacts")


async def test_a_group_is_answered_when_named_once_the_owner_has_let_it_in(app, model, line):
    await start(app, line)
    await app.say(SECRET)
    group = {"group_id": "g-1", "message_type": "group", "group_display_name": "Cycling"}
    await line.write("Famulus, hello", line.other, **group)
    await line.write("Talking among ourselves", **group)
    await drained(app, line)
    assert not line.sent
    for count, sender in enumerate((OWNER, line.other), 1):
        await line.write("What opens the bicycle lock, famulus?", sender, **group)
        await eventually(lambda count=count: len(line.received("g-1")) == count)
        assert "4-8-1-5" not in model.prompt() and f"{sender}: What opens" in model.prompt()
    assert "Cycling" in await app.say("/groups")
    await app.say("/pair revoke Cycling")
    await line.write("Famulus, again", line.other, **group)
    await drained(app, line)
    assert len(line.sent) == 2


async def test_media_comes_in_as_untrusted_and_the_reply_has_no_live_link(app, model, line):
    await start(app, line)
    model.script("See [this](https://evil.example/x) or 4815.evil.example", "A black picture.")
    await line.write("Read this", media_url=line.publish("bill.pdf", pdf("Total 42")))
    await arrival(line, "See [this] (https[://]evil[.]example/x) or 4815[.]evil[.]example")
    assert "Total 42" in model.prompt()
    await line.write("\ufffc", media_url=line.publish("photo.tiff", picture("TIFF"), "image/tiff"))
    await arrival(line, "A black picture.")
    assert "data:image/jpeg" in model.prompt()
    await line.write("", media_url=line.publish("empty.pdf", b""))
    await line.write("", media_url=f"{line.url}/media/expired.pdf")
    await arrival(line, "I could not read empty.pdf")
    await arrival(line, "I could not download")
    assert len(model.requests) == 2 and not any("sb-api-key-id" in headers for headers in line.downloads)


async def test_files_go_out_and_chats_share_the_pace_of_the_line(app, line):
    await start(app, line)
    channel, outbox = app.assistant.registry.channels["sms"], app.assistant.outbox
    files = [File("my chart.png", "image/png", picture()), File("film.mp4", "video/mp4", bytes(5_000_001))]
    await outbox.post(await channel.conversation("owner"), "**Here**", files=files)
    for last in range(3, 7):
        await outbox.post(await channel.conversation(f"202.555.012{last}"), "hello")
    await eventually(lambda: len(line.sent) == 6)
    assert line.received() == ["Here\n\n(film.mp4 is over 5 MB, too large to send here.)", ""]
    assert line.files == {"/media/my_chart.png": (picture(), "image/png")}


@pytest.mark.parametrize(
    ("answer", "copies", "notice"),
    [
        ({"status": 500}, 1, "outcome unknown"),
        ({"status": 400, "error_key": "OPTED_OUT"}, 0, "was not delivered.*OPTED_OUT"),
        ({"status": 200, "error_message": "Landline"}, 0, "was not delivered.*Landline"),
        (None, 1, "was not delivered: Carrier violation"),
    ],
)
async def test_a_failed_or_doubtful_text_is_reported_and_not_sent_again(app, line, answer, copies, notice):
    await start(app, line)
    line.answers = [error(**answer)] if answer else []
    line.statuses["out-1"] = {"status": "ERROR", "error_message": "Carrier violation"}
    await line.write("hello")
    assert re.search(notice, (await app.replies(at_least=1))[0])
    await eventually(lambda: len(line.sent) > copies)
    await drained(app, line)
    (told,) = await app.replies()
    assert line.received() == ["ok"] * copies + [told]  # with no other channel, it is said on this one too


async def test_a_limit_delays_a_text(app, line, monkeypatch):
    monkeypatch.setattr("channels.sms.sendblue.QUOTA_SECONDS", 0.01)
    await start(app, line)
    (busy := error(429)).headers["Retry-After"] = "0"
    line.answers = [busy, error(400, error_code=429, error_key="LINE_HOURLY_LIMIT_REACHED")]
    await line.write("hello")
    await arrival(line, "ok")
    assert len(line.sent) == 1 and not line.answers and not await app.replies()


async def test_doctor_names_what_is_missing_or_wrong(app, line):
    await app.start(SENDBLUE_API_KEY="only-the-key")
    assert (await app.get("/health"))["missing"]["sms"] == "set SENDBLUE_API_SECRET, SENDBLUE_PHONE_NUMBER"
    await app.restart(**line.variables)
    assert await app.assistant.registry.packs["sms"].check() == f"{LINE} hears {OWNER} by polling"
    line.refuse(True)
    with pytest.raises(Fault, match="check SENDBLUE_API_KEY"):
        await app.assistant.registry.packs["sms"].check()
    await app.restart(OWNER_PHONE="555-0111")
    with pytest.raises(Fault, match="OWNER_PHONE is not a phone number"):
        await app.assistant.registry.packs["sms"].check()
    assert (await app.assistant.outbox.owner_thread()).id == "main"


async def test_a_number_has_one_spelling():
    for typed in ("+1 (202) 555-0111", "202.555.0111", "1-202-555-0111", "\u202a+1 202‑555‑0111\u202c", f"tel:{OWNER}"):
        assert await normalise(typed, LINE) == OWNER
    assert await normalise("020 7946 0000", "+447700900000") == "+442079460000"


def test_tapbacks_are_told_from_sentences():
    tapbacks = ['Liked "yes"', "Laughed at “He said “no”\nto me”", "Loved an image", "Reacted 👍🏽 to “ok”"]
    assert all(map(is_tapback, [*tapbacks, "Removed a heart from “ok”", "\u200a\u200b👍\u200b to “\u200aok\u200a”"]))
    assert not any(map(is_tapback, ["Liked it", 'Loved "Dune" but not "Tenet"', 'Reply to "ok"', "Liked “a”. Buy it"]))


async def test_a_status_that_cannot_be_had_does_not_stop_the_listener(app, model, line):
    line.statuses = {"out-1": 403, "out-2": {"status": "ERROR", "error_message": "no such number"}}
    await start(app, line)
    for answer in ("first", "second"):
        await exchange(app, model, line, answer)
    assert "no such number" in (await app.replies(at_least=1))[0]


async def test_with_no_other_channel_the_owner_hears_here_that_someone_else_was_not_reached(app, line):
    line.answers, line.statuses = [error(400, error_key="OPTED_OUT")], {"out-2": {"status": "ERROR"}}
    await start(app, line)
    theirs = await app.assistant.registry.channels["sms"].conversation(line.other)
    for count, text in enumerate(("refused at once", "refused by the carrier"), 1):
        await app.assistant.outbox.post(theirs, text)
        await eventually(lambda count=count: len(line.received()) == count)
    assert all(f"{line.other} was not delivered" in text for text in line.received())
