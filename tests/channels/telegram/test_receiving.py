import asyncio
import io

import pytest
from aiohttp import web
from PIL import Image

from memory.faults import Fault, StorageFault
from tests.kit.model import Call
from tests.kit.standin import StandIn, eventually
from tests.kit.telegram import GROUP, OTHER, OWNER, TOKEN, Refusal, user

FORWARD = {"forward_origin": {"type": "user", "date": 1, "sender_user": user(OTHER)}}


def photo(telegram):
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "JPEG")
    return [telegram.upload(b"a thumbnail", width=1, height=1), telegram.upload(picture.getvalue(), width=8, height=8)]


async def tainted(telegram):
    return "tainted" in (await telegram.say("/status"))["text"]


async def test_the_offset_passes_only_what_is_stored(app, telegram):
    await telegram.serve(app)
    await telegram.listening()

    async def full_disk(*_, **__):
        raise StorageFault("The disk is full.")

    app.assistant.inbox.receive = full_disk
    update = await telegram.write("hello")
    await eventually(lambda: app.assistant.supervisor.health["telegram"] != "ok")
    assert telegram.updates == [update]
    await app.restart()
    await telegram.quiet()
    assert await eventually(telegram.received) == ["ok"]


async def test_an_update_with_a_lower_id_or_a_new_shape_holds_nothing_up(app, telegram):
    await telegram.serve(app)
    assert "cannot read that kind" in (await telegram.say("hi", forward_origin={"type": "new"}))["text"]
    await telegram.say("first")
    await telegram.quiet()
    telegram.push(callback_query={"unheard": "of"})
    await telegram.quiet()
    polls = len(telegram.calls["getUpdates"])
    telegram._news.set()  # the long poll ends with nothing, as it does many times in a quiet week
    await eventually(lambda: len(telegram.calls["getUpdates"]) > polls)
    assert "offset" not in telegram.calls["getUpdates"][-1]
    telegram.push(update_id=1, message=telegram.message("second"))
    await eventually(lambda: telegram.received().count("ok") == 2)


async def test_a_backlog_longer_than_one_poll_is_heard_once_and_in_order(app, telegram):
    telegram.page = 10
    for number in range(25):
        await telegram.write(f"note {number}")
    await telegram.serve(app)
    await telegram.quiet()
    history = (await app.get(f"/threads/@telegram:owner:{OWNER}"))["messages"]
    assert [line["content"] for line in history if line["role"] == "user"] == [f"note {n}" for n in range(25)]


@pytest.mark.parametrize(("code", "cause"), [(409, "Another program"), (401, "TELEGRAM_BOT_TOKEN")])
async def test_a_second_poller_or_a_revoked_token_is_named(app, telegram, code, cause):
    telegram.faults["getUpdates"] = [Refusal(code, "No")] * 100
    await telegram.serve(app)
    await eventually(lambda: cause in app.assistant.supervisor.health["telegram"], 90)
    assert cause in await app.say("/status") and cause in (await app.get("/health"))["channels"]["telegram"]
    assert len(telegram.calls["getUpdates"]) < 100, "it did not back off"


async def test_a_broken_connection_logs_no_token(app, telegram, caplog):
    async def cut(request):
        request.transport.abort()

    caplog.set_level("DEBUG", "channels")
    caplog.set_level("DEBUG", "agent")
    telegram.faults["getUpdates"] = [cut]
    await telegram.serve(app)
    await eventually(lambda: "did not answer" in caplog.text, 90)
    assert TOKEN.partition(":")[2] not in caplog.text


async def test_a_webhook_needs_the_secret_and_answers_once(app, telegram):
    url = "https://bot.example/webhooks/telegram"
    await telegram.serve(app, TELEGRAM_WEBHOOK_URL=url, TELEGRAM_WEBHOOK_SECRET="the-secret")
    await eventually(lambda: telegram.webhook == url, 90)
    update = telegram.update(message=telegram.message("hello"))
    for secret, accepted in (("", False), ("wrong", False), ("the-secret", True), ("the-secret", True)):
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
        assert (await app.http.post("/webhooks/telegram", json=update, headers=headers)).is_success == accepted
    await eventually(telegram.received)
    await telegram.quiet()
    assert telegram.received() == ["ok"] and not telegram.calls["getUpdates"]
    assert telegram.calls["setWebhook"][0]["secret_token"] == "the-secret"


@pytest.mark.parametrize(
    "wrong",
    [{"TELEGRAM_BOT_TOKEN": "half"}, {"TELEGRAM_OWNER_ID": "@me"}, {"TELEGRAM_WEBHOOK_URL": "https://bot.example"}],
)
async def test_a_wrong_setting_is_named(app, telegram, wrong):
    with pytest.raises(Fault, match=next(iter(wrong)).removesuffix("_URL")):
        await telegram.serve(app, **wrong)


async def test_an_album_is_one_turn_however_slowly_it_downloads(app, model, telegram):
    telegram.faults["getFile"] = [None, lambda _: asyncio.sleep(0.05)]
    for caption in ("Which is best?", None, None):
        await telegram.write(photo=photo(telegram), media_group_id="7", caption=caption)
    await telegram.serve(app)
    await eventually(telegram.received, 90)
    await telegram.quiet()
    (request,) = model.requests
    assert [part["type"] for part in request["messages"][-1]["content"]] == ["image_url"] * 3 + ["text"]
    assert "Which is best?" in model.prompt() and telegram.received() == ["ok"]


async def test_a_photo_can_be_asked_about_later(app, model, telegram):
    def look_again(request):
        return Call("read_stored", id=int(model.prompt().partition("read_stored(id=")[2].partition(")")[0]))

    await telegram.serve(app)
    receipt = photo(telegram)
    await telegram.say(photo=receipt)
    model.script(look_again)
    await telegram.say("What is the total?")
    await telegram.say("And the date?", reply_to_message=telegram.message(photo=receipt))
    assert [model.prompt(n).count("data:image") for n in range(4)] == [1, 0, 1, 1]


async def test_a_long_text_that_comes_in_parts_is_one_turn(app, model, telegram, monkeypatch):
    monkeypatch.setattr("channels.telegram.receiver.GATHER_SECONDS", 600)
    await telegram.serve(app)
    await telegram.write("слово " * 680)
    await eventually(lambda: not telegram.updates)
    await telegram.say("конец")
    assert len(model.requests) == 1 and "конец" in model.requests[0]["messages"][-1]["content"]


async def test_a_slow_download_holds_up_no_other_chat_and_is_not_acknowledged(app, telegram):
    telegram.faults["getFile"] = [lambda _: asyncio.Event().wait()]
    await telegram.serve(app)
    slow = await telegram.write(document=telegram.upload(b"text", file_name="slow.txt"))
    assert "pairing code" in (await telegram.say("hello", OTHER))["text"]
    assert slow in telegram.updates


async def test_a_document_is_untrusted_text_and_a_bad_one_gets_a_reply(app, model, telegram):
    await telegram.serve(app)
    huge = {**telegram.upload(b"", file_name="huge.pdf"), "file_size": 30_000_000}
    assert "20 MB" in (await telegram.say(document=huge))["text"]
    assert "broken.pdf" in (await telegram.say(document=telegram.upload(b"%PDF-\0", file_name="broken.pdf")))["text"]
    assert "videos" in (await telegram.say(video=telegram.upload(b"", width=1, height=1, duration=1)))["text"]
    assert not model.requests
    await telegram.say(caption="Sum it up", document=telegram.upload(b"Rent is 900.", file_name="lease.txt"))
    assert "Rent is 900." in model.prompt() and await tainted(telegram)


async def test_a_voice_note_is_the_senders_own_words(app, model, telegram):
    class Transcriber(StandIn):
        async def handle(self, request):
            assert b"OggS" in await request.read()
            return web.json_response({"text": "Water the ferns"})

    async with Transcriber() as service:
        await telegram.serve(app, TRANSCRIPTION_MODEL="lmstudio/whisper", LMSTUDIO_BASE_URL=service.url)
        await telegram.say(voice=telegram.upload(b"OggS", duration=1))
    assert model.requests[0]["messages"][-1]["content"].endswith("Water the ferns") and not await tainted(telegram)


async def test_a_forward_is_untrusted_and_never_a_command(app, model, telegram):
    await telegram.serve(app)
    assert (await telegram.say("/approve all", **FORWARD))["text"] == "ok"
    assert 'from=\\"forward\\">\\nFrom User 22:\\n/approve all' in model.prompt() and await tainted(telegram)


async def test_a_reply_brings_the_text_and_taints_only_if_that_was_untrusted(app, model, telegram):
    model.script("Take the **early** train.")
    await telegram.serve(app)
    await telegram.say("Why that?", reply_to_message=await telegram.say("Which train?"))
    assert "In reply to:\\nTake the early train." in model.prompt() and not await tainted(telegram)

    await app.assistant.outbox.post(await app.assistant.outbox.owner_thread(), "Ferries strike", untrusted=True)
    await eventually(lambda: "Ferries strike" in telegram.received())
    briefing = telegram.sent[-1]
    await telegram.say("Thanks")
    assert "Ferries" not in model.prompt()
    await telegram.say("Tell me more", reply_to_message=briefing)
    assert "Ferries strike" in model.prompt() and await tainted(telegram)


async def test_an_edit_is_answered_only_if_the_words_changed(app, model, telegram):
    await telegram.serve(app)
    original = (await telegram.write("Meet at 5"))["message"]
    await telegram.quiet()
    for text in ("Meet at 5", "Meet at 6"):
        telegram.push(edited_message={**original, "text": text, "edit_date": 2})
        await telegram.quiet()
    assert len(model.requests) == 2 and "Edited my earlier message to:] Meet at 6" in model.prompt()


async def test_a_group_is_answered_when_addressed_and_without_the_owners_memory(app, model, telegram):
    await telegram.serve(app)
    await app.say("The alarm code is 9911")
    assert "once my owner" in (await telegram.say("@test_bot hello", OTHER, chat=GROUP))["text"]
    for unmeant in ("chatter", "/help@other_bot", "@test_bot_two hi", "/roll"):
        await telegram.write(unmeant, chat=GROUP)
    answer = await telegram.say("@Test_Bot, what is the alarm code?", chat=GROUP, topic=5)
    assert answer["message_thread_id"] == 5 and "reply_parameters" in telegram.calls["sendMessage"][-1]
    await telegram.say("And again?", OTHER, chat=GROUP, topic=5, reply_to_message=answer)
    assert "User 11: what is the alarm code?" in model.prompt() and "User 22: And again?" in model.prompt()
    assert len(model.requests) == 3 and "9911" not in model.prompt(1) + model.prompt(2)
    assert "Only the owner" in (await telegram.say("/contacts@test_bot", chat=GROUP))["text"]
    assert f"`{GROUP}`, group: `The group`" in await app.say("/groups")


async def test_a_group_keeps_its_thread_under_a_new_id(app, model, telegram):
    await telegram.serve(app)
    await telegram.say("@test_bot the picnic is on Sunday", chat=GROUP)
    await telegram.write(chat=GROUP, migrate_to_chat_id=-1009)
    await telegram.quiet()
    await telegram.say("@test_bot when?", OTHER, chat=-1009)
    assert "picnic" in model.prompt() and telegram.received(-1009) == ["ok"]


async def test_a_job_made_in_a_topic_delivers_there_and_follows_the_group(app, model, telegram):
    await telegram.serve(app)
    model.script(Call("schedule", when="in 1 hour", message="Stand up"), "Set.")
    await telegram.say("@test_bot remind us", chat=GROUP, topic=5)
    telegram.moved[GROUP] = -1009
    await telegram.say("/schedules run 1")  # in private
    await eventually(lambda: telegram.to(-1009))
    (reminder,) = telegram.to(-1009)
    assert "Stand up" in reminder["text"] and reminder["message_thread_id"] == 5
