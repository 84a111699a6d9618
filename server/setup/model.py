"""The section that chooses a model."""

from agent.models.catalog import LOCAL, SELF_HOSTED, chosen_provider
from memory.faults import Fault
from server.settings import agent_settings
from server.setup import answers
from server.setup.interview import Field, Interview

PROVIDERS = {
    "anthropic": "Anthropic: Claude",
    "openai": "OpenAI",
    "openrouter": "OpenRouter: many makers, one key",
    "deepseek": "DeepSeek",
    "kilo": "Kilo",
    "ollama": "Ollama: on your own machine",
    "lmstudio": "LM Studio: on your own machine",
    "other": "Other: any server that speaks OpenAI's API",
    LOCAL: "Built in: free and needs no account, but small and slow",
}
KEY_PAGES = {
    "anthropic": "console.anthropic.com/settings/keys",
    "openai": "platform.openai.com/api-keys",
    "openrouter": "openrouter.ai/keys",
    "deepseek": "platform.deepseek.com/api_keys",
    "kilo": "app.kilo.ai",
}
ROLES = ("AGENT_MODEL", "FAST_MODEL", "MEMORY_MODEL", "CODING_MODEL")


def is_remote(interview: Interview) -> bool:
    """Whether a model is set that needs no download."""
    models = agent_settings(interview.config).models
    named = models.roles["agent"].model
    return not named[0].startswith(f"{LOCAL}/") if named else chosen_provider(models) != LOCAL


async def model(interview: Interview) -> None:
    interview.heading("A model", "What I think with. For a ChatGPT subscription, run `famulus login`.")
    interview.guided = is_remote(interview) and await interview.store({}, "models")
    named = interview.setting("AGENT_MODEL")
    if named.value and not named.origin.startswith(f"AGENT_MODEL in {interview.config.home}/"):
        interview.say(f"It is chosen by {named.origin}; change it there.", "dim")
    elif interview.is_fixed("LLM_PROVIDER"):
        interview.say("It is chosen by LLM_PROVIDER in the environment; change it there.", "dim")
    elif not (interview.guided and await interview.confirm("Keep it", default=True)):
        default = "" if is_remote(interview) else LOCAL
        while (provider := await interview.choose(PROVIDERS, default)) and not await _use(interview, provider):
            pass
    if interview.guided:
        interview.say("From here on you can ask me questions, or give me your details in any order.")


async def _use(interview: Interview, provider: str) -> bool:
    # A role's own model would win over the provider's.
    also = {name: "" for name in ROLES if interview.value(name) and not interview.is_fixed(name)}
    also["LLM_PROVIDER"] = "openai" if provider == "other" else provider
    if provider == LOCAL:
        interview.guided = False
        return await interview.store(also, "models") and await _download(interview)
    if provider == "other":
        fields = [
            Field("OPENAI_BASE_URL", "Its address, up to /v1", answers.address),
            Field("AGENT_MODEL", "The model's name", lambda text: f"openai/{answers.model_name(text)}"),
            Field("OPENAI_API_KEY", "Its key, if it needs one", default="none"),
        ]
    elif provider in SELF_HOSTED:
        fields = [Field(f"{provider.upper()}_BASE_URL", "Its address", answers.address, SELF_HOSTED[provider])]
    else:
        where = interview.value("OPENAI_BASE_URL") if provider == "openai" else ""
        if where and not interview.is_fixed("OPENAI_BASE_URL") and await interview.confirm(f"Stop using {where}"):
            where = also["OPENAI_BASE_URL"] = ""
        interview.say(f"The key goes to {where}" if where else f"Get a key at {KEY_PAGES[provider]}", "dim")
        fields = [Field(f"{provider.upper()}_API_KEY", "API key")]
    if provider == "other" and (kept := interview.value("AGENT_MODEL")):
        also["AGENT_MODEL"] = kept
    if connected := await interview.connect("models", *fields, also=also):
        interview.guided = True
    return connected


async def _download(interview: Interview) -> bool:
    if await interview.confirm("Fetch it now (a few gigabytes), to ask it about set-up"):
        try:
            async with interview.waiting("Loading the model…"):
                await interview.client.request("POST", "/setup/guide", json={"conversation": "The owner: Hello"})
        except Fault as fault:
            interview.say(f"✗ {fault}", "red")
            return False
        interview.guided = True
    return True
