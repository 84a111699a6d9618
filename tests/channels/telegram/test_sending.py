import asyncio
import re

import pytest

from channels.telegram.sender import Sender
from memory.events import File
from tests.kit.model import HANG, Call, Deltas
from tests.kit.standin import eventually
from tests.kit.telegram import OTHER, OWNER, Refusal, units
from tools import Result, Risk, tool

LINES = [f"line{number:03} 🦉🦉 a < b" for number in range(500)]
LONG = "**Report** <draft>\n```python\n" + "\n".join(LINES) + "\n```"


def test_pieces_are_paced_after_a_burst():
    sender = Sender(None, None)
    assert [round(sender.pause("1")) for _ in range(5)] == [0, 0, 1, 1, 1]
    assert [round(sender.pause("-1/7")) for _ in range(4)] == [0, 0, 3, 3]


async def test_a_long_reply_keeps_its_form_through_a_429_and_a_refused_piece(app, model, telegram):
    model.script(LONG)
    telegram.faults["sendMessage"] = [None, Refusal(429, "Later", retry_after=1), None, Refusal(400, "can't parse")]
    await telegram.serve(app)
    await telegram.say("Report")
    await eventually(lambda: len(telegram.sent) == 3)
    assert re.findall(r"line\d+ .*", "\n".join(telegram.received())) == LINES and "<draft>" in telegram.received()[0]
    assert [[e["type"] for e in m.get("entities", ())] for m in telegram.sent] == [["bold", "pre"], ["pre"], []]
    assert units(telegram.received()[0]) > len(telegram.received()[0])
    assert all(sent["link_preview_options"]["is_disabled"] for sent in telegram.calls["sendMessage"])


async def test_during_a_429_progress_is_dropped_and_the_answer_kept(app, model, telegram):
    async def answer(_):
        await eventually(lambda: telegram.calls["sendMessageDraft"])
        await asyncio.sleep(0.2)  # ten frames
        return "the answer"

    model.script(answer)
    telegram.faults["sendMessageDraft"] = [Refusal(429, "Later", retry_after=1)] * 50
    await telegram.serve(app)
    assert (await telegram.say("hello"))["text"] == "the answer"
    assert len(telegram.calls["sendMessage"]) == 1 and len(telegram.calls["sendMessageDraft"]) <= 3


@pytest.mark.parametrize(("code", "notice"), [(403, "was not delivered"), (502, "outcome unknown")])
async def test_a_failed_send_is_not_repeated_and_is_reported(app, telegram, code, notice):
    telegram.faults["sendMessage"] = [Refusal(code, "No")] * 2
    await telegram.serve(app)
    await telegram.write("a stranger who then blocks the bot", OTHER)
    await eventually(lambda: telegram.calls["sendMessage"], 90)
    await telegram.write("hello")
    (told,) = await eventually(telegram.received, 90)
    await telegram.quiet()
    assert notice in told and await app.replies() == [told] and len(telegram.calls["sendMessage"]) == 3


async def test_a_reply_to_a_deleted_topic_goes_to_the_chat(app, model, telegram):
    model.script("**still** wanted")
    telegram.faults["sendMessage"] = [Refusal(400, "Bad Request: message thread not found")]
    await telegram.serve(app)
    answer = await telegram.say("hello", topic=9)
    assert "message_thread_id" not in answer and answer["entities"]


async def test_files_go_out_as_photos_and_documents(app, model, telegram):
    files = [File('a "b".csv', "text/csv", b"1,2"), File("c.png", "image/png", b"c"), File("d.png", "image/png", b"d")]

    @tool(risk=Risk.READ)
    def export() -> Result:
        return Result("made", files=[*files, File("empty.txt", "text/plain", b"")])

    telegram.faults["sendPhoto"] = [None, Refusal(400, "PHOTO_INVALID_DIMENSIONS")]
    model.script(Call("export"), "Here.")
    await telegram.serve(app)
    app.assistant.register(export)
    await telegram.say("Export it")
    await eventually(lambda: len(telegram.sent) == 5)
    assert telegram.files == {"a _b_.csv": b"1,2", "c.png": b"c", "d.png": b"d"}
    assert len(telegram.calls["sendDocument"]) == 2 and "empty.txt" in telegram.received()[-1]


async def test_a_draft_streams_with_a_stop_button_that_works(app, model, telegram):
    model.script(Deltas([{"content": "So **far**"}], "hang"))
    await telegram.serve(app)
    await telegram.write("Think")
    (draft, *_) = await eventually(lambda: [d for d in telegram.calls["sendMessageDraft"] if "text" in d], 90)
    assert (draft["text"], draft["can_stop"]) == ("So far", "true") and telegram.calls["sendChatAction"]
    telegram.push(stopped_message_generation={"chat": {"id": OWNER, "type": "private"}, "draft_id": draft["draft_id"]})
    await eventually(lambda: "Stopped." in telegram.received())


async def test_tool_activity_follows_the_verbose_level(app, model, telegram):
    model.script(Call("add_note", text="buy figs"), HANG)
    await telegram.serve(app)
    await telegram.write("Note it")

    def showing(check):
        return eventually(lambda: [d for d in telegram.calls["sendMessageDraft"][-1:] if check(d.get("text", ""))], 90)

    await showing(lambda text: text == "→ add_note")
    await telegram.say("/verbose deep")
    await showing(lambda text: "buy figs" in text and "← Added note" in text)
    await telegram.say("/verbose off")
    await showing(lambda text: not text)


async def test_approve_is_the_owners_and_runs_once_during_a_turn_and_after_a_restart(app, model, telegram):
    model.script(Call("send_message", channel="telegram", to=str(OTHER), text="the invitation"))
    model.default = HANG
    await telegram.serve(app)
    question = await telegram.say("Invite them")
    approve = question["reply_markup"]["inline_keyboard"][0][0]
    assert approve["text"] == "Approve"
    await telegram.quiet()
    await app.restart()
    await telegram.write("Think for ever")
    await eventually(lambda: len(model.requests) == 2)
    telegram.press(question, approve["callback_data"], OTHER)
    await eventually(lambda: telegram.calls["answerCallbackQuery"])
    assert len(await app.get("/approvals")) == 1
    for _ in range(2):
        telegram.press(question, approve["callback_data"])
    await eventually(lambda: "already been decided" in telegram.received()[-1] and telegram.received(OTHER))
    assert telegram.received(OTHER) == ["the invitation"]
    assert (await eventually(lambda: telegram.calls["editMessageReplyMarkup"]))[0]["reply_markup"] == {
        "inline_keyboard": []
    }


async def test_the_menu_shows_others_only_their_commands(app, telegram):
    await telegram.serve(app)
    await telegram.listening()
    everyone, owner = ({each["command"] for each in call["commands"]} for call in telegram.calls["setMyCommands"])
    assert "help" in everyone and {"approve", "pair"} <= owner - everyone
    assert telegram.calls["setMyCommands"][1]["scope"]["chat_id"] == OWNER
