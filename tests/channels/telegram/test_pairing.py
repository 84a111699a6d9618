import re

import pytest

from agent.jobs import Jobs
from agent.people import code_in
from agent.tables.people import codes
from tests.kit.standin import eventually
from tests.kit.telegram import GROUP, OTHER, OWNER, TOKEN, user

WRONG = "0" * 32


@pytest.fixture
def printed(capsys):
    async def code():
        return (await eventually(lambda: re.search(r"PAIRING CODE: (\w{32})\n", capsys.readouterr().err)))[1]

    return code


async def answer(telegram, text, sender=None):
    return (await telegram.say(text, sender))["text"]


@pytest.mark.parametrize("form", ["{}", " {}\n", "/start {}", "/code {}", "/pair  {}", "`{}`", "{}."])
def test_a_code_is_found_as_people_paste_it(form):
    assert code_in(form.format("A1" * 16)) == "A1" * 16 and not code_in("hello") and not code_in("/start")


async def test_the_owner_pairs_once_and_for_good(app, model, telegram, printed, caplog):
    await telegram.serve(app, TELEGRAM_OWNER_ID="")
    code = await printed()
    assert "pairing code" in await answer(telegram, "hello") and "no owner yet" in await app.say("/status")
    written = await telegram.write(code.upper())
    await eventually(lambda: "you are my owner" in telegram.received()[-1])
    await telegram.quiet()
    await telegram.redeliver(written)
    assert "wrong, used or expired" in await answer(telegram, code, OTHER)
    await telegram.quiet()
    assert not model.requests and not app.files_holding(code) and code not in caplog.text
    await app.restart()
    assert await answer(telegram, "hello") == "ok"


async def test_five_wrong_tries_lock_out_that_sender_alone(app, telegram, printed):
    await telegram.serve(app, TELEGRAM_OWNER_ID="")
    await printed()
    for left in range(4, -1, -1):
        assert f"Tries left: {left}" in await answer(telegram, WRONG, OTHER)
    await telegram.quiet()
    await app.restart()
    code = await printed()
    assert "Too many" in await answer(telegram, code, OTHER)
    assert "you are my owner" in await answer(telegram, code)


async def test_a_code_expires_and_a_new_one_moves_the_ownership(app, telegram, printed):
    await telegram.serve(app, TELEGRAM_OWNER_ID="")
    code = await printed()
    await app.assistant.database.execute(codes.update().values(expires=1))
    assert "expired" in await answer(telegram, code)
    threads = []
    for account in (OWNER, OTHER):
        said, code = await app.say("/pair owner"), await printed()
        assert code not in said and "you are my owner" in await answer(telegram, code, account)
        threads.append(await app.assistant.outbox.owner_thread())
    await app.assistant.outbox.post(threads[0], "a private reminder")
    assert "no longer the owner's" in (await app.replies(at_least=3))[-1]
    assert "pairing code" in await answer(telegram, "hello") and "a private reminder" not in telegram.received()


async def test_pairing_over_http(app, telegram, printed):
    async def offer(**body):
        return await app.http.post("/pair", json=body, headers={"Authorization": ""})

    await telegram.serve(app, TELEGRAM_OWNER_ID="")
    assert (await offer(code=await printed(), telegram_id=OWNER)).json() == {"paired": "telegram"}
    assert await answer(telegram, "hello") == "ok"
    await app.say("/pair owner")
    code = await printed()
    assert (await offer(token=code)).json()["token"] == app.runtime.token
    members = re.search(r"\w{32}", await app.say("/pair member Guest"))[0]
    statuses = [(await offer(code=each)).status_code for each in (code, members, WRONG, WRONG, WRONG, WRONG)]
    assert statuses == [403] * 5 + [429] and "127.0.0.1" not in await app.say("/contacts")


async def test_a_member_has_their_own_memory_until_revoked(app, model, telegram):
    await telegram.serve(app)
    await app.say("The alarm code is 9911")
    code, unused = [re.search(r"\w{32}", await app.say(f"/pair member {name}"))[0] for name in ("Guest", "Late")]
    assert "you are a member" in await answer(telegram, f"/start {code}", OTHER)
    assert await answer(telegram, "What is the alarm code?", OTHER) == "ok" and "9911" not in model.prompt()
    assert "Only the owner" in await answer(telegram, "/pair member Friend", OTHER)
    assert f"`{OTHER}`, member: `Guest @user{OTHER}`" in await app.say("/contacts")
    for name in ("guest", "@USER22"):
        assert (await app.assistant.registry.channels["telegram"].conversation(name)).address == str(OTHER)
    for name in ("guest", "Late"):
        assert "no longer has access" in await app.say(f"/pair revoke {name}")
    assert "pairing code" in await answer(telegram, "hello", OTHER)
    assert "wrong, used or expired" in await answer(telegram, unused, OTHER) and len(model.requests) == 2


async def test_an_invitation_may_be_forwarded_whole(app, telegram):
    await telegram.serve(app)
    origin = {"type": "user", "date": 1, "sender_user": user(OWNER)}
    welcome = await telegram.say(await app.say("/pair member Guest"), OTHER, forward_origin=origin)
    assert "you are a member" in welcome["text"]


async def test_a_revoked_members_reminders_end(app, telegram):
    await telegram.serve(app)
    await answer(telegram, re.search(r"\w{32}", await app.say("/pair member Guest"))[0], OTHER)
    await answer(telegram, "/remind daily at 9am stretch", OTHER)
    await app.say("/remind daily at 9am read")
    await app.say("/pair revoke Guest")
    assert [job.job.words for job in await Jobs(app.assistant).all()] == ["read"]


async def test_a_stranger_gets_one_hint_and_leaves_no_words(app, model, telegram):
    await telegram.serve(app)
    for _ in range(3):
        await telegram.write("cheap watches", OTHER)
    await eventually(lambda: telegram.received(OTHER), 90)
    await telegram.quiet()
    assert len(telegram.received(OTHER)) == 1 and not model.requests and not app.files_holding("cheap watches")


async def test_a_group_is_let_in_by_the_owner_who_adds_the_bot(app, telegram):
    def membership(by, status):
        chat, member = telegram.message(chat=GROUP)["chat"], {"status": status, "user": user(4242)}
        change = {"chat": chat, "from": user(by), "date": 1, "old_chat_member": member, "new_chat_member": member}
        telegram.push(my_chat_member=change)

    await telegram.serve(app)
    for by, status, standing in ((OTHER, "member", "not let in"), (OWNER, "member", "group"), (OTHER, "left", "not")):
        membership(by, status)
        await telegram.quiet()
        assert f"`{GROUP}`, {standing}" in await app.say("/groups")


async def test_other_names_of_the_variables_and_the_allowed_chats(app, telegram):
    names = {"TELEGRAM_BOT_API_KEY": TOKEN, "TELEGRAM_USER_ID": f"{OWNER}, {OTHER}, 44"}
    unset = {"TELEGRAM_BOT_TOKEN": "", "TELEGRAM_OWNER_ID": ""}
    await telegram.serve(app, **names, **unset, TELEGRAM_ALLOWED_CHAT_IDS=f"{OWNER},{OTHER}")
    await telegram.write("hello", 44)
    await telegram.write("@test_bot hello", chat=GROUP)
    assert "No approval" in await answer(telegram, "/pending") and await answer(telegram, "hello", OTHER) == "ok"
    assert "Only the owner" in await answer(telegram, "/pending", OTHER)
    await telegram.quiet()
    contacts = await app.say("/contacts")
    assert f"`{OWNER}`, owner" in contacts and f"`{OTHER}`, member" in contacts
    assert not telegram.to(44) and not telegram.to(GROUP)
    assert await app.assistant.registry.packs["telegram"].check() == f"@test_bot, by polling; the owner is {OWNER}"
