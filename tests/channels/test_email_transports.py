"""What is particular to AgentMail, and to IMAP with SMTP."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from memory.events import File
from memory.faults import Fault
from tests.channels.test_email import line  # noqa: F401
from tests.kit.agentmail import INBOX, WEBHOOK_SECRET
from tests.kit.maillines import OTHER, OWNER
from tests.kit.mailserver import dovecot  # noqa: F401
from tests.kit.standin import eventually

# ruff: noqa: F811
imap = pytest.mark.parametrize("line", ["imap"], indirect=True)


async def mail_owner(app, text, **more):
    await app.assistant.outbox.post(await app.assistant.outbox.owner_thread(), text, **more)


async def test_the_inbox_is_created_once(app, line):
    await line.start()
    await app.restart()
    await line.answer(await line.write("Hello"))
    assert list(line.service.clients.values()) == [INBOX] and INBOX in await app.say("/status")


async def test_a_webhook_needs_its_signature_and_is_answered_once(app, model, line):
    service = line.service
    await line.start(EMAIL_POLL_INTERVAL="600")
    await eventually(lambda: service.polls)
    mail = service.deliver(OWNER, "By webhook")
    assert (await app.http.post("/webhooks/agentmail", **service.call(mail))).status_code in (401, 403)  # it is off
    await app.restart(AGENTMAIL_WEBHOOK_SECRET=WEBHOOK_SECRET)
    await eventually(lambda: service.sent)

    mail = service.deliver(OWNER, "By webhook again")
    for call in (service.call(mail, "whsec_d3Jvbmc="), {"content": service.call(mail)["content"]}):
        assert (await app.http.post("/webhooks/agentmail", **call)).status_code in (401, 403)
    assert not await app.found("again")
    for _ in range(2):
        assert (await app.http.post("/webhooks/agentmail", **service.call(mail))).is_success
    await eventually(lambda: len(service.sent) == 2)
    await app.restart(EMAIL_POLL_INTERVAL="0.05")
    await line.drained()
    assert len(model.requests) == 2 and "whom you do not know" not in model.prompt()


async def test_only_an_aligned_dmarc_pass_proves_the_owner(model, line):
    doubtful = {
        "no DMARC result": {"dmarc": None},
        "not for home.example": {"authentication_results": {"dmarc": "pass", "dmarc_domain": "forger.example"}},
        "unauthenticated": {"labels": ["received", "unread", "unauthenticated"]},
    }
    await line.start()
    for fields in doubtful.values():
        line.service.deliver(OWNER, "It is me", **fields)
    await eventually(lambda: len(line.received()) == 6)
    assert all(why in " ".join(line.received()) for why in doubtful)
    assert all("whom you do not know" in model.prompt(number) for number in range(3))


async def test_a_send_whose_answer_was_lost_goes_out_once_and_a_refusal_is_reported(app, line):
    await line.start()
    line.service.faults = [429, 500, 403]
    await mail_owner(app, "first")
    await mail_owner(app, "second")
    (notice,) = await app.replies(at_least=1)
    await eventually(lambda: len(line.received()) == 2)
    assert line.received() == ["first", notice] and "message rejected" in notice


async def test_files_are_spread_over_mails_that_fit_and_one_too_large_is_named(app, line):
    await line.start()
    files = [
        File(name, "image/png", bytes(size)) for name, size in (("a", 2_400_000), ("b", 2_400_000), ("c", 5_000_000))
    ]
    await mail_owner(app, "Pictures", files=files)
    await eventually(lambda: len(line.to()) == 2)
    assert [[file.name for file in letter.files] for letter in line.to()] == [["a"], ["b"]]
    assert "c is not attached" in line.received()[0]


async def test_an_answer_to_a_deleted_mail_still_arrives(model, line):
    await line.start()
    model.script(lambda request: line.service.mails.clear() or "late")
    await line.write("Hello", subject="Gone")
    (letter,) = await eventually(line.to)
    assert (letter.text, letter.subject) == ("late", "Re: Gone")


async def test_a_mail_that_was_long_on_its_way_is_answered(line):
    await line.write("Before the set-up")
    await line.start()
    await line.answer(await line.write("Delayed", timestamp=(datetime.now(UTC) - timedelta(days=2)).isoformat()))


async def test_a_mail_that_cannot_be_read_does_not_hold_up_the_rest(line, monkeypatch):
    monkeypatch.setattr("channels.email.channel.ATTEMPTS", 1)
    await line.start()
    line.service.deliver(OTHER, "odd", attachments=[{"size": None}])
    await line.drained()
    assert "could not read a mail" in line.received()[0]


@imap
async def test_smtp_is_retried_only_when_it_certainly_did_not_take_the_mail(app, line):
    await line.start()
    line.service.faults = ["451 Busy", None, "hang up", "550 Not wanted"]
    await asyncio.gather(*(mail_owner(app, text) for text in ("retried", "doubtful", "refused")))  # before any notice
    unknown, failed = await app.replies(at_least=2)
    await eventually(lambda: len(line.received()) == 4)
    assert line.received() == ["retried", "doubtful", unknown, failed]
    assert "outcome unknown" in unknown and "550 Not wanted" in failed


@imap
async def test_the_owners_mail_waits_for_dns_but_not_for_ever(app, model, line, monkeypatch):
    monkeypatch.setattr("channels.email.channel.ATTEMPTS", 1)
    await line.start()
    line.service.name_server.failing = True
    letter = await line.write("It is me")
    await eventually(lambda: "DNS did not answer" in app.assistant.supervisor.health["email"])
    line.service.name_server.failing = False
    await line.answer(letter)
    assert line.received() == ["ok"] and "whom you do not know" not in model.prompt()

    monkeypatch.setattr("channels.email.intake.PROOF_SECONDS", 0)
    line.service.name_server.failing = True
    await line.answer(await line.write("It is me again"))
    assert "whom you do not know" in model.prompt()
    await eventually(lambda: any("could not be looked up" in text for text in line.received()))


@imap
async def test_a_renumbered_folder_loses_and_doubles_nothing_and_stays_unread(app, model, line):
    await line.start()
    answered = await line.write("Before the move")
    await line.answer(answered)
    await app.assistant.settle()
    await app.stop()
    client = line.service.imap
    client.rename_folder(line.FOLDER, "Old")
    client.create_folder(line.FOLDER)
    await line.redeliver(answered)
    missed = await line.write("After the move")
    await app.start()
    await line.answer(missed)
    client.select_folder(line.FOLDER, readonly=True)
    assert len(model.requests) == 2 and len(client.search("UNSEEN")) == 2


@imap
async def test_doctor_names_the_wrong_setting(app, line):
    await line.start()
    assert "over IMAP and SMTP" in json.dumps(await app.post("/doctor"))
    await app.restart(EMAIL_ADDRESS="")
    with pytest.raises(Fault, match="EMAIL_ADDRESS"):
        await app.assistant.registry.packs["email"].check()
