"""Which models serve a role, and how each is reached."""

import re
from dataclasses import dataclass
from typing import Literal

from agent.models.request import ModelFault
from agent.settings import ModelSettings, Provider, Role

LOCAL = "local"
SELF_HOSTED = {"ollama": "http://localhost:11434", "lmstudio": "http://localhost:1234"}
FREE = (LOCAL, "chatgpt", *SELF_HOSTED)
ALIASES = {"ollama_chat": "ollama", "lm_studio": "lmstudio", "openai-oauth": "chatgpt"}
FAMILIES = {"anthropic": r"claude", "openai": r"gpt-|o\d", "deepseek": r"deepseek-(chat|reasoner|flash|v\d)"}


@dataclass(frozen=True, slots=True)
class Target:
    provider: str
    model: str
    transport: Literal["compatible", "litellm", "local"]
    access: Provider

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"


def chosen_provider(settings: ModelSettings) -> str:
    """The one that is named; else the first with a key or, if it needs none, an address; else the built-in model."""
    if settings.provider:
        return ALIASES.get(settings.provider, settings.provider)
    for name, provider in settings.providers.items():
        if provider.model and (provider.api_key or (provider.base_url and name in (*SELF_HOSTED, "openai"))):
            return name
    return LOCAL


def chain(settings: ModelSettings, role: Role, override: str = "") -> list[Target]:
    named = [name.strip() for name in override.split(",") if name.strip()] or settings.roles[role].model
    if not named and role == "memory":
        named = settings.roles["fast"].model
    named = named or settings.roles["agent"].model
    if named:
        return [_target(settings, name) for name in named]
    name = chosen_provider(settings)
    provider = settings.providers.get(name, Provider())
    if models := (provider.fast_model if role in ("fast", "memory") else ()) or provider.model:
        if name != LOCAL or not any(other.model for other in settings.roles.values()):
            return [_target(settings, f"{name}/{model}") for model in models]
        return [
            _target(settings, model) for model in next(other.model for other in settings.roles.values() if other.model)
        ]
    raise ModelFault(f"The provider {name} has no default model; name one in AGENT_MODEL.")


def _target(settings: ModelSettings, name: str) -> Target:
    provider, slash, model = name.partition("/")
    if not slash:
        provider, model = _guess_provider(settings, name), name
    provider = ALIASES.get(provider.lower(), provider.lower())
    access = settings.providers.get(provider, Provider())
    if provider in SELF_HOSTED:
        url = (access.base_url or SELF_HOSTED[provider]).removesuffix("/v1")
        access = access.model_copy(update={"base_url": f"{url}/v1"})
    if provider == LOCAL:
        return Target(provider, model, "local", access)
    # OpenAI's own newer models take tools only through its Responses API, which litellm speaks.
    compatible = access.base_url and provider in settings.compatible and "api.openai.com" not in access.base_url
    return Target(provider, model, "compatible" if compatible else "litellm", access)


def _guess_provider(settings: ModelSettings, model: str) -> str:
    chosen = chosen_provider(settings)
    family = next((name for name, pattern in FAMILIES.items() if re.match(pattern, model)), None)
    if family and (chosen == LOCAL or settings.providers[family].api_key):
        return family
    if chosen == LOCAL:
        raise ModelFault(f"The model {model} needs its provider in front, as in ollama/{model}.")
    return chosen
