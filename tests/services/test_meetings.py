import base64
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from agent.threads import Thread
from tests.kit.model import HANG, Status
from tests.kit.services import Answers, use
from tests.kit.standin import eventually

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests").decode()
CALL, LOOK = "https://meet.example/abc", "GET /bot/b1/"


def said(name, text, second=0):
    words = [{"text": word, "start_timestamp": {"relative": second}} for word in text.split()]
    return {"participant": {"name": name}, "words": words}


def bot(service, *codes, transcript="done"):
    url = f"{service.url}/file" if transcript == "done" else None
    shortcuts = {"transcript": {"status": {"code": transcript}, "data": {"download_url": url}}}
    changes = [dict(zip(("code", "sub_code"), code.split(":"), strict=False)) for code in codes]
    return {"status_changes": changes, "recordings": [{"media_shortcuts": shortcuts}] if transcript else []}


@pytest.fixture
def recall(app, service):
    service.routes |= {
        "POST /bot/": {"id": "b1"},
        "POST /bot/b1/leave_call/": {},
        LOOK: bot(service, "in_call_recording", transcript="processing"),
        "GET /file": [
            said("Host", "The quince launch moves to May"),
            said(None, ""),
            said("Guest", "I will book it", 9),
        ],
    }
    app.variables |= {"RECALL_API_KEY": "recall-key-123", "RECALL_API_URL": service.url, "RECALL_POLL_INTERVAL": "0.02"}
    return service


async def join(app):
    return await use(app, "join_meeting", thread=Thread("work"), approved=True, url=CALL)


async def test_a_meeting_is_summarised_once_across_restarts_with_no_public_url(app, model, recall):
    await app.start()
    assert (await use(app, "join_meeting", url=CALL)).approval and not recall.requests
    await join(app)
    assert recall.requests[0].body["recording_config"] == {"transcript": {"provider": {"meeting_captions": {}}}}
    assert (await use(app, "meeting_status")).text == "b1: in call recording"
    assert "leaving" in (await use(app, "leave_meeting")).text and recall.seen("POST /bot/b1/leave_call/")
    assert (await app.http.post("/webhooks/recall", json={})).status_code == 401

    model["fast"].script(HANG, "Launch in May. See https://evil.example/x\nAction items\n- Guest: book it")
    recall.routes[LOOK] = Answers([503, "not JSON", bot(recall, "done", transcript="processing"), bot(recall, "done")])
    await eventually(lambda: model["fast"].requests)
    await app.restart()
    await eventually(lambda: len(model["fast"].requests) == 2)
    await eventually(lambda: none_left(app))
    (summary,) = await app.replies("work")
    assert "Guest: book it" in summary and "https://evil" not in summary
    assert "Host: The quince launch moves to May" in model["fast"].prompt()
    assert not any("Authorization" in request.headers for request in recall.seen("GET /file"))

    assert "quince" not in (await use(app, "recall", query="quince launch")).text
    assert "quince" in (await use(app, "recall", query="quince launch", untrusted=True)).text
    lines = await use(app, "search_history", conversation="meeting", untrusted=True)
    assert lines.untrusted and len(lines.text.splitlines()) == 2


async def none_left(app):
    return not await app.assistant.state.under("meeting:")


async def test_a_signed_webhook_brings_the_summary_forward(app, model, recall):
    await app.start(RECALL_WEBHOOK_SECRET=SECRET, RECALL_POLL_INTERVAL="3600")
    await join(app)
    await eventually(lambda: recall.seen(LOOK))
    recall.routes |= {LOOK: bot(recall, "done"), "GET /file": [said("Host", "word " * 15_000)]}
    model["fast"].script("First half.", "Both halves.")
    body, now = '{"event": "bot.done", "data": {"bot": {"id": "b1"}}}', datetime.now(UTC)
    headers = {
        "svix-id": "1",
        "svix-timestamp": str(int(now.timestamp())),
        "svix-signature": Webhook(SECRET).sign("1", now, body),
    }
    assert (await app.http.post("/webhooks/recall", content=body + " ", headers=headers)).status_code == 401
    assert (await app.http.post("/webhooks/recall", content=body, headers=headers)).status_code == 200
    assert "Both halves." in (await app.replies("work", 1))[0] and "First half." in model["fast"].prompt()


async def test_the_owner_hears_of_each_kind_of_failure(app, model, recall):
    await app.start()
    recall.routes["POST /bot/"] = Answers([507, {"id": "b1"}, {"id": "b2"}, {"id": "b3"}, {"id": "b4"}])
    recall.routes[LOOK] = bot(recall, "fatal:meeting_not_found", "done", transcript=None)
    recall.routes["GET /bot/b2/"] = bot(recall, "done")
    recall.routes["GET /bot/b4/"] = bot(recall, "call_ended:timeout_exceeded_waiting_room", "done", transcript=None)
    model["fast"].default = Status(400)
    assert "no bot free" in (await join(app)).text
    told = ("meeting not found", "could not summarise", "unknown to Recall.ai", "waiting room")
    for count, expected in enumerate(told, 1):
        await join(app)
        assert expected in (await app.replies("work", count))[-1]
    assert len(model["fast"].requests) == 3
    await eventually(lambda: none_left(app))
    assert "in no call" in (await use(app, "leave_meeting")).text
