"""Any server that speaks OpenAI's chat completions. A call through aiohttp costs a fifth of one through the SDK."""

from collections.abc import Mapping
from typing import Any

import aiohttp
import orjson

from agent.models.catalog import Target
from agent.models.request import Chunks, ModelFault, PassingFault, fault_for

AUTO = "auto"  # the first model that the server lists


class Compatible:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(connect=20),
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=2**22,  # the longest line
        )

    async def stream(self, target: Target, body: Mapping[str, Any], proxy: str | None) -> Chunks:
        url, key = target.access.base_url, target.access.api_key
        options: dict[str, Any] = {"headers": {"Authorization": f"Bearer {key}"} if key else {}, "proxy": proxy}
        try:
            model = await self._first_model(url, options) if target.model == AUTO else target.model
            if "anthropic/" in model:  # gateways pass this on to Anthropic, which caches nothing unasked
                body = {**body, "cache_control": {"type": "ephemeral"}}
            data = aiohttp.BytesPayload(orjson.dumps({**body, "model": model}), content_type="application/json")
            async with self._session.post(f"{url}/chat/completions", data=data, **options) as response:
                if not response.ok:
                    detail = _error_text(await response.read())
                    raise fault_for(response.status, detail, target.provider, response.headers.get("Retry-After"))
                if response.content_type == "application/json":
                    yield _chunk(await response.read(), target)
                async for line in response.content:
                    if line.startswith(b"data:") and (payload := line[5:].strip()):
                        done = payload == b"[DONE]"
                        yield {"done": True} if done else _chunk(payload, target)
        except aiohttp.ClientConnectorError as error:
            raise PassingFault(f"cannot reach {url} ({error.strerror}); check that address") from None
        except aiohttp.ClientError as error:
            raise PassingFault(f"the connection broke ({type(error).__name__})") from None

    async def close(self) -> None:
        await self._session.close()

    async def _first_model(self, url: str, options: dict[str, Any]) -> str:
        async with self._session.get(f"{url}/models", raise_for_status=True, **options) as response:
            names = [model["id"] for model in (await response.json()).get("data") or () if "embed" not in model["id"]]
        if not names:
            raise ModelFault(f"{url} has no model; load one there")
        return str(names[0])


def _chunk(payload: bytes, target: Target) -> Mapping[str, Any]:
    try:
        chunk = orjson.loads(payload)
    except orjson.JSONDecodeError:
        chunk = None
    if not isinstance(chunk, dict):
        raise PassingFault("the provider sent something that is not a JSON object")
    if error := chunk.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        raise fault_for(code if isinstance(code, int) else 500, _error_text(payload), target.provider)
    return chunk


def _error_text(body: bytes) -> str:
    try:
        error = orjson.loads(body)["error"]
        parts = (error.get("message"), error.get("code"), (error.get("metadata") or {}).get("raw"))  # a gateway's cause
        return " ".join(part for part in parts if isinstance(part, str))
    except (ValueError, LookupError, TypeError, AttributeError):
        return body.decode(errors="replace")
