"""Asks a role's models in turn, with timeouts, retries and the budget."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any

import orjson

from agent.ledger import Account, OverBudget
from agent.models.catalog import Target, chain
from agent.models.completion import Completion
from agent.models.prices import Price, price_of
from agent.models.quirks import adapted
from agent.models.request import BadRequest, ContextOverflow, ModelFault, PassingFault, Request
from agent.models.transports import Transports
from agent.settings import Role

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
Relay = Callable[[str, str], None]  # takes an update's kind and its text
LONGEST_RETRY_AFTER = 60
CHARS_PER_TOKEN = 4
LOCAL_PATIENCE = 10  # a CPU reads a long prompt for minutes, and calls queue for it


class Models:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._transports = Transports(assistant)
        self._prices: dict[str, Price] = {}

    def chain(self, role: Role = "agent", override: str = "") -> list[Target]:
        return chain(self._assistant.settings.models, role, override)

    async def price(self, target: Target) -> Price:
        if (name := str(target)) not in self._prices:
            self._prices[name] = await asyncio.to_thread(price_of, target)
        return self._prices[name]

    async def warm_up(self) -> None:
        """Readies the first model that can be, so that the first message need not wait for it. It calls none."""
        with suppress(ModelFault):
            for target in self.chain():
                with suppress(ModelFault):
                    await self._transports.prepare(target)
                    await self.price(target)
                    return

    async def write(self, role: Role, instructions: str, text: str, account: Account, model: str = "") -> str:
        """One answer, with no tools and no history."""
        mask = self._assistant.secrets.mask
        messages = [{"role": "system", "content": mask(instructions)}, {"role": "user", "content": mask(text)}]
        return (await self.complete(Request(messages, account, role, model=model))).text

    async def complete(self, request: Request, relay: Relay = lambda kind, text: None) -> Completion:
        faults: list[str] = []
        refusal: OverBudget | None = None
        for target in self.chain(request.role, request.model):
            try:
                return await self._persist(target, request, relay)
            except ContextOverflow:
                raise
            except OverBudget as fault:  # a cheaper or a free model may follow
                refusal = fault
            except ModelFault as fault:
                faults.append(self._assistant.secrets.mask(f"{target}: {fault}"))
                if target.transport != "local":  # which has said so once
                    logger.warning("%s", faults[-1])
        raise refusal or ModelFault(f"No model could answer: {'; '.join(faults)}.")

    async def close(self) -> None:
        await self._transports.close()

    async def _persist(self, target: Target, request: Request, relay: Relay) -> Completion:
        await self._transports.prepare(target)
        failures, was_empty = 0, False
        while True:
            try:
                completion = await self._call(target, request, relay)
            except PassingFault as fault:
                failures += 1
                wait = 0.5 * 2**failures * random.uniform(0.5, 1) if fault.retry_after is None else fault.retry_after
                if failures >= self._assistant.settings.models.attempts or wait > LONGEST_RETRY_AFTER:
                    raise
                await asyncio.sleep(wait)
                continue
            except BadRequest:  # reasoning is refused if the prompt before it has changed, or another model wrote it
                if (plain := request.without_reasoning()) == request:
                    raise
                request = plain
                continue
            if completion.text or completion.calls:
                return completion
            if was_empty:
                raise ModelFault("it gave an empty answer twice")
            was_empty = True

    async def _call(self, target: Target, request: Request, relay: Relay) -> Completion:
        assistant, settings = self._assistant, self._assistant.settings.models
        max_tokens = settings.roles[request.role].max_tokens
        body: dict[str, Any] = {"messages": request.messages, "max_tokens": max_tokens, "stream": True}
        body |= {"stream_options": {"include_usage": True}, **({"tools": request.tools} if request.tools else {})}
        body = adapted(target, body)
        if settings.dump_requests:
            dump = orjson.dumps({"model": str(target), **body}, option=orjson.OPT_INDENT_2).decode()
            await assistant.home.write(f"dumps/{time.time_ns()}-{request.role}.json", dump)
        price, sent = await self.price(target), request.chars // CHARS_PER_TOKEN
        least = sent * price.input
        completion = Completion()
        async with assistant.ledger.reserve(request.account, least, least + max_tokens * price.output):
            try:
                relay("thinking", "")
                await self._read(target, body, completion, relay)
            finally:  # an answer that broke off, or was stopped, is billed all the same
                if completion.started or completion.usage:
                    guess = {"prompt_tokens": sent, "completion_tokens": completion.chars // CHARS_PER_TOKEN}
                    used = price.usage(completion.usage or guess)
                    assistant.ledger.record(request.account, str(target), request.role, used)
        return completion

    async def _read(self, target: Target, body: dict[str, Any], completion: Completion, relay: Relay) -> None:
        settings, clock = self._assistant.settings.models, asyncio.get_running_loop()
        first = settings.first_token_seconds * (LOCAL_PATIENCE if target.transport == "local" else 1)
        done = False
        try:
            async with asyncio.timeout(first) as limit, aclosing(self._transports.stream(target, body)) as chunks:
                async for chunk in chunks:
                    done = done or bool(chunk.get("done"))
                    if text := completion.take(chunk):
                        relay("text", text)
                    if completion.started:
                        limit.reschedule(clock.time() + settings.idle_seconds)
        except TimeoutError:
            stalled = f"it stalled for {settings.idle_seconds:g} s" if completion.started else ""
            raise ModelFault(stalled or f"it said nothing for {first:g} s") from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise PassingFault(f"its answer was not in OpenAI's form ({type(error).__name__})") from error
        if not (done or completion.finish_reason):
            raise PassingFault("its answer broke off")
