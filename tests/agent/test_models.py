import json
import time
from itertools import pairwise

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from agent.models.catalog import chain
from agent.models.completion import Completion
from agent.models.local_format import answer
from agent.models.local_worker import check_room
from agent.models.prices import CAUTIOUS, price_of
from memory.faults import Fault
from server.config import Config
from server.settings import agent_settings
from tests.kit.app import MODEL_KEY
from tests.kit.model import HANG, Call, Deltas, Status
from tests.kit.services import Service
from tests.kit.standin import StandIn


def models(tmp_path, **variables):
    return agent_settings(Config({"FAMULUS_HOME": str(tmp_path), "FAMULUS_ENV_FILE": "/dev/null", **variables})).models


async def failure(app):
    answer = await app.http.post("/message", json={"content": "hi"})
    assert answer.status_code == 502
    return answer.json()["detail"]


@pytest.mark.parametrize(
    ("variables", "agent", "fast", "transport"),
    [
        ({"ANTHROPIC_API_KEY": "k"}, "anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-5-5", "litellm"),
        ({"OPENAI_API_KEY": "k"}, "openai/gpt-6.2-sol", "openai/gpt-6-luna", "litellm"),
        ({"OPENROUTER_API_KEY": "k"}, "openrouter/openai/gpt-6.2-sol", "openrouter/openai/gpt-6-luna", "compatible"),
        ({"KILO_API_KEY": "k"}, "kilo/anthropic/claude-sonnet-4.5", "kilo/anthropic/claude-haiku-4.5", "compatible"),
        ({"DEEPSEEK_API_KEY": "k"}, "deepseek/deepseek-flash", "deepseek/deepseek-flash", "compatible"),
        (
            {"OLLAMA_BASE_URL": "http://127.0.0.1:1", "DEFAULT_MODEL": "llama3"},
            "ollama/llama3",
            "ollama/llama3",
            "compatible",
        ),
        ({"LMSTUDIO_BASE_URL": "http://127.0.0.1:1/v1/"}, "lmstudio/auto", "lmstudio/auto", "compatible"),
        ({"LLM_PROVIDER": "openai-oauth"}, "chatgpt/gpt-6.2-sol", "chatgpt/gpt-6-luna", "litellm"),
        ({"AGENT_MODEL": "groq/some-model"}, "groq/some-model", "groq/some-model", "litellm"),
        ({"FAST_MODEL": "ollama/small"}, "ollama/small", "ollama/small", "compatible"),
        ({"AGENT_MODEL": "claude-x", "ANTHROPIC_API_KEY": "k"}, "anthropic/claude-x", "anthropic/claude-x", "litellm"),
    ],
)
def test_one_key_or_one_name_sets_every_role(tmp_path, variables, agent, fast, transport):
    settings = models(tmp_path, **variables)
    assert [str(chain(settings, role)[0]) for role in ("agent", "coding", "fast", "memory")] == [
        agent,
        agent,
        fast,
        fast,
    ]
    assert chain(settings, "agent")[0].transport == transport


def test_with_no_provider_the_built_in_model_serves(tmp_path):
    assert str(chain(models(tmp_path), "agent")[-1]) == "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"


@pytest.mark.parametrize("key", ["ANTHROPIC", "OPENAI", "OPENROUTER", "DEEPSEEK"])
def test_the_default_models_are_in_the_price_table(tmp_path, key):
    for role in ("agent", "fast"):
        price = price_of(chain(models(tmp_path, **{f"{key}_API_KEY": "k"}), role)[0])
        assert 0 < price.cache_read < price.input < CAUTIOUS.input


async def test_retry_after_is_honoured(app, model):
    times = []
    model.script(lambda _: times.append(time.monotonic()) or Status(429, headers={"Retry-After": "0.4"}), Status(503))
    model.default = lambda _: times.append(time.monotonic()) or "made it"
    assert await (await app.start()).say("hi") == "made it"
    assert times[1] - times[0] >= 0.4


@pytest.mark.parametrize(
    "fault",
    [HANG, Deltas([{"content": "Half a"}], "hang"), Status(401), Status(429, headers={"Retry-After": "3600"})],
)
async def test_the_next_model_answers_for_one_that_will_not(app, model, fault):
    model["first"].default = fault
    await app.start(AGENT_MODEL="openai/first, openai/agent", MODEL_FIRST_TOKEN_SECONDS="1", MODEL_IDLE_SECONDS="0.5")
    assert await app.say("hi") == "ok"
    assert len(model["first"].requests) == 1


async def test_an_answer_that_breaks_off_is_asked_for_again(app, model):
    model.script(Deltas([{"content": "Half a"}], "cut"), "whole")
    assert await (await app.start()).say("hi") == "whole"


async def test_a_refused_key_is_named_and_not_shown(app, model):
    model.script(Status(401, f"Incorrect key {MODEL_KEY}"))
    detail = await failure(await app.start())
    assert "check OPENAI_API_KEY" in detail and not app.files_holding(MODEL_KEY)
    assert await app.say("again") == "ok"


async def test_reasoning_is_never_shown_and_an_empty_answer_is_retried_once(app, model):
    model.default = Deltas([{"reasoning_content": "private"}, {"content": "<thi"}, {"content": "nk>musing</think> "}])
    await app.start()
    updates = [update async for update in app.assistant.stream("hi")]
    assert "empty answer twice" in updates[-1].text and len(model.requests) == 2
    assert not [update for update in updates if update.kind == "text"]


async def test_reasoning_goes_back_whole_within_a_turn_and_is_left_out_if_refused(app, model):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0, "data": "x"}
    parts = [text | {"text": "Let "}, text | {"text": "me", "signature": ""}, text | {"signature": "signed"}, sealed]
    call = {"index": 0, "id": "one", "function": {"name": "recall", "arguments": '{"query": "tea"}'}}
    thinking = Deltas([*({"reasoning_details": [part]} for part in parts), {"tool_calls": [call]}])
    model.script(thinking, Status(400, "Invalid `signature` in `thinking` block"), "Done.", thinking)
    assert await (await app.start()).say("hi") == "Done."
    first, again = (request["messages"][-2] for request in model.requests[1:])
    assert first == again | {"reasoning_details": [text | {"text": "Let me", "signature": "signed"}, sealed]}
    assert "reasoning_details" not in again
    model.default = Status(400, "Something else")
    assert "Something else" in await failure(app) and len(model.requests) == 6


async def test_deepseek_finds_reasoning_on_every_earlier_answer(app, model):
    model.script(Call("recall", query="tea"))
    await app.start(AGENT_MODEL="deepseek/agent", DEEPSEEK_BASE_URL=f"{model.url}/v1", DEEPSEEK_API_KEY="key")
    assert (await app.say("one"), await app.say("two")) == ("ok", "ok")
    answers = [message for message in model.requests[-1]["messages"] if message["role"] == "assistant"]
    assert [message["reasoning_content"] for message in answers] == [" ", " "]


async def test_a_gateway_passes_on_its_providers_cause(app):
    error = {"message": "Provider returned error", "code": 400, "metadata": {"raw": "images are not supported"}}
    async with Service() as gateway:
        gateway.routes["POST /chat/completions"] = {"error": error}
        await app.start(AGENT_MODEL="openrouter/a/b", OPENROUTER_BASE_URL=gateway.url, OPENROUTER_API_KEY="key")
        assert "images are not supported" in await failure(app)


async def test_usage_is_recorded_by_role_and_source(app, model):
    model.cost = 0.25
    await (await app.start()).say("hi")
    (row,) = await app.assistant.ledger.report(0, "model", "role", "source")
    assert (row["model"], row["role"], row["source"], row["cost"], row["output_tokens"]) == (
        "openai/agent",
        "agent",
        "chat",
        0.25,
        5,
    )
    assert "$0.2500" in await app.say("/usage")


async def test_a_self_hosted_server_needs_no_model_name_and_costs_nothing(app, model):
    await app.start(
        AGENT_MODEL="", OPENAI_API_KEY="", OPENAI_BASE_URL="", OLLAMA_BASE_URL=model.url, MAX_DAILY_COST="0"
    )
    assert await app.say("hi") == "ok" and "Authorization" not in model.headers


async def test_requests_are_dumped_on_demand(app):
    await (await app.start(FAMULUS_DUMP_REQUESTS="yes")).say("dump me")
    (dump,) = (app.home / "dumps").iterdir()
    assert json.loads(dump.read_text())["messages"][-1]["content"].endswith("dump me")


def stream_of(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=text, content_type="text/event-stream")


class Anthropic(StandIn):
    def __init__(self, *answers):
        self.answers, self.requests = list(answers), []

    async def handle(self, request):
        self.requests.append(await request.json())
        assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", "sk-ant-test-key")
        if isinstance(blocks := self.answers.pop(0), int):
            error = {"type": "error", "error": {"type": "api_error", "message": "scripted"}}
            return web.json_response(error, status=blocks, headers={"Retry-After": "0"})
        usage = {
            "input_tokens": 100,
            "cache_read_input_tokens": 1000,
            "cache_creation_input_tokens": 200,
            "output_tokens": 1,
        }
        events = [{"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": usage}}]
        for index, (block, *changes) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": change} for change in changes]
            events.append({"type": "content_block_stop", "index": index})
        end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}}
        return stream_of([*events, end, {"type": "message_stop"}])


async def test_anthropic_through_litellm_with_caching_thinking_and_tools(app):
    thinking = (
        {"type": "thinking", "thinking": ""},
        *({"type": "thinking_delta", "thinking": part} for part in ("I should ", "store it")),
        {"type": "signature_delta", "signature": "signed"},
    )
    call = (
        {"type": "tool_use", "id": "toolu_1", "name": "remember", "input": {}},
        *({"type": "input_json_delta", "partial_json": part} for part in ('{"text": "tea', ' at five"}')),
    )
    text = ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Kept."})
    async with Anthropic(429, [thinking, call], 400, [text], 401) as anthropic:
        await app.start(
            AGENT_MODEL="anthropic/claude-sonnet-5-5",
            ANTHROPIC_API_KEY="sk-ant-test-key",
            ANTHROPIC_BASE_URL=anthropic.url,
        )
        assert await app.say("remember tea") == "Kept."
        last, again = anthropic.requests[-2:]
        assert "check ANTHROPIC_API_KEY" in await failure(app)
    assert last["system"][-1]["cache_control"] == {"type": "ephemeral"} and "cache_control" in json.dumps(
        last["messages"][-1]
    )
    assert last["messages"][1]["content"][0] == {
        "type": "thinking",
        "thinking": "I should store it",
        "signature": "signed",
    }
    assert again["messages"][1]["content"] == last["messages"][1]["content"][1:]
    assert await app.say("/recall") == "- tea at five"
    (row,) = await app.assistant.ledger.report(0, "model")
    assert row["cached_tokens"] == 2000
    assert row["cost"] == pytest.approx(2 * (100 * 2e-6 + 1000 * 1e-7 + 200 * 2.5e-6 + 10 * 1e-5))


class Responses(StandIn):
    async def handle(self, request):
        self.authorization, self.body = request.headers["Authorization"], await request.json()
        item = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
        item["content"] = [{"type": "output_text", "text": "Subscribed.", "annotations": []}]
        usage = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
        response = {
            "id": "r",
            "object": "response",
            "created_at": 1,
            "model": "m",
            "status": "completed",
            "usage": usage,
        }
        place = {"item_id": "m", "output_index": 0, "content_index": 0}
        return stream_of(
            [
                {"type": "response.output_text.delta", "delta": "Subscribed.", **place},
                {"type": "response.completed", "response": {**response, "output": [item]}},
            ]
        )


async def test_openai_is_told_to_keep_nothing_and_to_leave_schemas_as_they_are(app):
    async with Responses() as service:
        await app.start(AGENT_MODEL="openai/responses/gpt-6.2-sol", OPENAI_BASE_URL=f"{service.url}/api.openai.com/v1")
        assert await app.say("hi") == "Subscribed."
    assert service.body["store"] is False and {tool["strict"] for tool in service.body["tools"]} == {False}


@pytest.mark.slow
async def test_a_chatgpt_subscription_uses_the_stored_login(process):
    async with Responses() as service:
        await process.start(AGENT_MODEL="chatgpt/gpt-6.2-sol", CHATGPT_API_BASE=service.url)
        assert "famulus login" in await failure(process)
        login = {"access_token": "oauth-access", "expires_at": time.time() + 3600, "account_id": "a"}
        process.write("chatgpt.json", json.dumps(login))
        assert await process.say("hi") == "Subscribed."
        assert service.authorization == "Bearer oauth-access"


def test_a_local_model_that_does_not_fit_is_refused():
    with pytest.raises(Fault, match=r"needs 1600000\.0 GB of memory and .* is free"):
        check_room("huge", 10**15)


@given(st.lists(st.integers(0, 40), max_size=8))
def test_reasoning_stays_hidden_however_the_stream_is_split(cuts):
    text, completion = " <think>a secret</think>\n1 < 2", Completion()
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(cuts), 40])]
    assert "".join(completion.take({"choices": [{"delta": {"content": piece}}]}) for piece in pieces) == "1 < 2"


async def test_a_small_model_is_led_to_a_valid_call_and_answers_questions_from_memory(app, model):
    await (await app.start()).say("Remember that the gate is green", "one")
    await app.say("Which colour is the gate?", "two")
    asked = []

    def generate(messages, grammar):
        asked.append((messages, grammar))
        return {"regex": ["remember"], "json_schema": ['{"text": "green"}']}[grammar[0]] if grammar else ["Green."]

    (delta,) = answer(model.requests[0], generate)
    assert delta["tool_calls"][0]["function"] == {"name": "remember", "arguments": '{"text": "green"}'}
    assert asked[0][1] == ("regex", "remember|none") and list(json.loads(asked[1][1][1])["properties"]) == ["text"]
    assert list(answer(model.requests[1], generate)) == [{"content": "Green."}]
    told = [message["content"] for message in asked[2][0]]
    assert told[-1] == "My notes:\nRemember that the gate is green\n\nWhich colour is the gate?" and "<" not in told[0]


async def test_arguments_that_arrive_for_two_calls_at_once_stay_apart(app, model):
    model.script([Call("remember", text="one"), Call("remember", text="two")])
    await (await app.start()).say("go")
    assert await app.say("/recall") == "- one\n- two"
