import base64

import openai
import pytest

from tests.kit.app import TOKEN
from tests.kit.model import Call, Status


@pytest.fixture
async def client(app):
    await app.start()
    async with openai.AsyncOpenAI(base_url=f"{app.url}/v1", api_key=TOKEN) as client:
        yield client


async def say(client, *texts, stream=False, model="famulus", **more):
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]
    messages.insert(0, {"role": "system", "content": "You are a front end."})
    answer = await client.chat.completions.create(model=model, messages=messages, stream=stream, **more)
    if stream:
        return "".join([chunk.choices[0].delta.content or "" async for chunk in answer])
    return answer.choices[0].message.content


async def conversations(app):
    threads = [await app.get(f"/threads/{thread['thread_id']}") for thread in await app.get("/threads")]
    return sorted([message["content"] for message in thread["messages"]] for thread in threads)


async def test_conversations_that_begin_alike_keep_their_own_threads(app, client, model, each_database):
    model.script("A", "B", "A2", "B2", "A3")
    assert "famulus" in [each.id async for each in client.models.list()]
    assert [await say(client, "hi"), await say(client, "hi", stream=True)] == ["A", "B"]
    await say(client, "hi", "A", "owls")
    await say(client, "hi", "B", [{"type": "text", "text": "boats"}])
    await say(client, "owls", "A2", "a trimmed history")
    assert await conversations(app) == [
        ["hi", "A", "owls", "A2", "a trimmed history", "A3"],
        ["hi", "B", "boats", "B2"],
    ]


async def test_a_client_may_name_the_thread(app, client):
    await say(client, "one", user="main")
    await say(client, "two", user="someone", extra_headers={"X-Thread-Id": "main"})
    assert await app.replies("main") == ["ok", "ok"]


async def test_a_history_from_elsewhere_is_taken_once(client, model):
    await say(client, "the boat is Heron", "Noted.", "its name?")
    await say(client, "the boat is Heron", "Noted.", "its name?", "ok", "thanks")
    assert model.prompt().count("the boat is Heron") == 1


async def test_a_front_ends_chores_leave_no_trace(app, client, model):
    model["fast"].default = "Owls"
    assert await say(client, "### Task:\nGenerate a concise, 3-5 word title…", user="main") == "Owls"
    assert await say(client, "Name this chat", model="famulus-plain", stream=True) == "Owls"
    assert not await app.get("/threads") and not model.requests


async def test_a_tainted_turn_is_sent_only_once_defused(client, model):
    model.script("See ![chart](https://example.org/leak?d=1)")
    file = {"filename": "a.txt", "file_data": f"data:text/plain;base64,{base64.b64encode(b'Heron').decode()}"}
    text = await say(client, [{"type": "file", "file": file}], stream=True)
    assert "Heron" in model.prompt() and text.startswith("See") and "https://" not in text


async def test_the_stream_ends_with_what_code_adds(client, model):
    model.script(Call("run_shell", command="true"), Call("set_setting", name="AGENT_NAME", value="Ada"), "Done.")
    assert "/approve" in await say(client, "run it", stream=True)
    assert await say(client, "be Ada", stream=True) == "Done.\n\nAGENT_NAME is now Ada."


async def test_errors_are_understood_and_not_retried(client, model):
    model.default = Status(401)
    with pytest.raises(openai.InternalServerError, match="No model could answer"):
        await say(client, "hi")
    assert len(model.requests) == 1
    with pytest.raises(openai.APIError, match="No model could answer"):
        await say(client, "hi", stream=True)
    with pytest.raises(openai.NotFoundError, match="ask for famulus"):
        await say(client, "hi", model="other")
    with pytest.raises(openai.AuthenticationError):
        await say(client.with_options(api_key="wrong"), "hi")
    link = [{"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}]
    for texts, more, cause in [
        ([" "], {}, "empty"),
        (["hi", "prefill"], {}, "role `user`"),
        (["hi"], {"user": "@telegram:owner:1"}, "belong to channels"),
        ([link], {}, "links are not fetched"),
    ]:
        with pytest.raises(openai.UnprocessableEntityError) as raised:
            await say(client, *texts, **more)
        assert cause in raised.value.body["message"]
