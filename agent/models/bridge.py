"""Every other provider, through litellm. Importing it takes seconds, so this module is loaded only when needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# litellm takes these switches only from the environment, at import. Without them it fetches files and reads `.env`.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True", LITELLM_MODE="PRODUCTION"
)

import litellm
import litellm.litellm_core_utils.default_encoding  # or the first call would load it on the event loop
from litellm.llms.chatgpt.authenticator import Authenticator

from agent.models.catalog import Target
from agent.models.request import Chunks, ModelFault, fault_for

litellm.disable_hf_tokenizer_download = True
litellm.disable_token_counter = True  # it would count each request twice; the provider reports the true figure
litellm.suppress_debug_info = True
litellm.drop_params = True
litellm.modify_params = True  # it adapts a history that a provider would refuse, such as tool calls with no tools

LOGIN_FILE = "chatgpt.json"
CACHED = {"cache_control": {"type": "ephemeral"}}


async def stream(target: Target, body: Mapping[str, Any], home: Path) -> Chunks:
    options: dict[str, Any] = {"api_key": target.access.api_key or None, "api_base": target.access.base_url or None}
    if "claude" in target.model:
        first, *between, last = body["messages"]  # litellm's own injection takes longer than the rest of the call
        body = {**body, "messages": [_cached(first), *between, _cached(last)]}
    if target.provider == "openai":
        options["store"] = False  # its Responses API would keep each conversation, out of forgetting's reach
    if target.provider == "chatgpt":
        if not (home / LOGIN_FILE).exists():
            raise ModelFault("you are not signed in to ChatGPT; run `famulus login`")
        options["chatgpt_auth_file"] = str(home / LOGIN_FILE)
    try:
        response = await litellm.acompletion(model=str(target), **body, **options, max_retries=0)
        try:
            async for chunk in response:
                yield chunk.model_dump()
        finally:
            await response.aclose()
    except Exception as error:
        headers = getattr(error, "litellm_response_headers", None) or {}
        status = getattr(error, "status_code", None)
        detail = str(error).split("\nTraceback")[0]
        raise fault_for(
            status if isinstance(status, int) else 500, detail, target.provider, headers.get("retry-after")
        ) from None


def _cached(message: Mapping[str, Any]) -> dict[str, Any]:
    """Marks the end of what Anthropic may cache."""
    if isinstance(parts := message["content"], list):
        return {**message, "content": [*parts[:-1], parts[-1] | CACHED]}
    return {**message, **CACHED}


def sign_in(home: Path) -> None:
    """Prints a code and a page to enter it on, and waits for that."""
    Authenticator(auth_file=str(home / LOGIN_FILE)).get_access_token()
    (home / LOGIN_FILE).chmod(0o600)


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]
