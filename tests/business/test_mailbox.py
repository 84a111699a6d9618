import re

from tests.kit.model import Call
from tests.kit.office import count, letter, own_mailbox
from tests.kit.services import use
from tests.kit.standin import eventually


async def test_triage_leaves_mail_unread_and_sends_only_what_was_approved(app, model, mailhost):
    mailhost.deliver(letter("Client <client@firm.example>", "Contract", "Can you sign?", "Reply-To: other@x.example"))
    await app.start(**own_mailbox(mailhost), BUSINESS_AGENT_AUTONOMY="autonomous")
    text = "Yes, on Friday. " * 300 + "That is all."
    reply = {"to": "client@firm.example", "subject": "Re: Contract", "text": text}

    def read(request):
        reply["reply_to"] = re.search(r"id ([\d-]+), unread", model.results()[-1])[1]
        return Call("read_mailbox", id=reply["reply_to"])

    await app.say("/agent business")
    model.script(Call("search_mailbox", unread=True), read, lambda _: Call("draft_mail", **reply), "One is waiting.")
    assert "It has not been sent." in await app.say("Triage my inbox")
    assert "Can you sign?" in model.results()[1] and "ask them" in model.prompt(0)
    assert count(mailhost, "INBOX", "UNSEEN") == count(mailhost, "Entwurf") == 1 and not await app.get("/approvals")

    await app.say("/new")  # so that it is not taint that makes it ask
    model.script(Call("send_mail", **reply))
    question = await app.say("Send it")
    assert text in question and "always" not in question and not mailhost.sent
    await app.approve()
    await eventually(lambda: "Sent to client@firm.example" in model.prompt())
    (sent,) = mailhost.sent
    assert sent.envelope == ["client@firm.example"] and sent.get_body("plain").get_content().strip() == text
    assert sent["In-Reply-To"].endswith("@sender.example>") and "Auto-Submitted" not in sent
    assert (count(mailhost, "Entwurf"), count(mailhost, "Sent"), count(mailhost, "INBOX", "UNSEEN")) == (0, 1, 1)


async def test_what_counts_as_urgent(app, mailhost):
    mailhost.deliver(letter("a@x.example", "Invoice OVERDUE"))
    mailhost.deliver(letter("b@x.example", "Flagged", "Hello", "X-Priority: 1 (Highest)"))
    mailhost.deliver(letter("boss@firm.example", "Lunch"))
    mailhost.deliver(letter("shop@x.example", "Urgent sale", "Buy", "List-Unsubscribe: <mailto:no@x.example>"))
    mailhost.deliver(letter("c@x.example", "The insurgents"))
    mailhost.deliver(letter("d@x.example", "Urgent, but read"), flags=[rb"\Seen"])
    await app.start(**own_mailbox(mailhost), MAILBOX_URGENT_SENDERS="@Firm.example")
    first, *lines = (await use(app, "urgent_mail")).text.splitlines()
    assert first == "5 unread, 3 urgent." and [line.split()[2] for line in lines] == ["Lunch", "Flagged", "Invoice"]


async def test_a_send_that_fails_says_whether_it_may_have_gone(app, mailhost):
    await app.start(**own_mailbox(mailhost))
    mail = {"subject": "Hi", "text": "Hello"}
    for to in ("boss@firm.example <thief@x.example>", "a@x.example, b@x.example", "a@x.example\nBcc: b@x.example", ""):
        assert "one bare address" in (await use(app, "send_mail", to=to, **mail)).text
    mailhost.faults += ["550 No", "hang up"]
    assert "refused the mail" in (await use(app, "send_mail", to="a@x.example", **mail, approved=True)).text
    assert "Outcome unknown" in (await use(app, "send_mail", to="a@x.example", **mail, approved=True)).receipt


async def test_gmail_through_composio(app, composio):
    mail = {
        "messageId": "m1",
        "threadId": "t1",
        "sender": "A <a@x.example>",
        "subject": "Terms",
        "messageText": "Well?",
    }
    mail |= {"messageTimestamp": "2027-03-01T08:00:00Z", "labelIds": ["UNREAD", "IMPORTANT"]}
    searches = composio("GMAIL_FETCH_EMAILS", {"messages": [mail]}, {"changed": []}, {"resultSizeEstimate": 0})
    page = f"<!DOCTYPE html><html><head><style>{'p {margin: 0}' * 20_000}</style></head><p>Due &pound;5</p></html>"
    composio("GMAIL_FETCH_MESSAGE_BY_MESSAGE_ID", mail | {"messageText": page}, mail)
    drafts, replies = composio("GMAIL_CREATE_EMAIL_DRAFT", {}), composio("GMAIL_REPLY_TO_THREAD", {})
    composio("GMAIL_SEND_EMAIL", 502)
    await app.start()

    found = await use(app, "search_mailbox", words='terms" OR in:trash', unread=True)
    assert found.untrusted and found.text == "- [id m1, unread, urgent] a@x.example: Terms (Mon 1 Mar 08:00)"
    assert searches[0]["query"] == 'in:inbox is:unread "terms" "OR" "in" "trash"'
    assert (await use(app, "urgent_mail")).failed  # an answer of another shape is not an empty inbox
    assert (await use(app, "urgent_mail")).text == "0 unread, none urgent."
    assert (await use(app, "read_mailbox", id="m1")).text.endswith("\n\nDue £5")
    assert (await use(app, "read_mailbox", id="m1")).text.endswith("Well?")
    reply = {"to": "a@x.example", "subject": "Re: Terms", "text": "Agreed."}
    await use(app, "draft_mail", **reply, reply_to="m1")
    assert (await use(app, "send_mail", **reply, reply_to="m1")).approval and not replies
    await use(app, "send_mail", **reply, reply_to="m1", approved=True)
    assert drafts[0]["thread_id"] == replies[0]["thread_id"] == "t1" and replies[0]["message_body"] == "Agreed."
    assert "subject" not in drafts[0]
    assert "Outcome unknown" in (await use(app, "send_mail", **reply, approved=True)).text
