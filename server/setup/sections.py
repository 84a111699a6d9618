"""What set-up asks, in order."""

from collections.abc import Awaitable, Callable

from pydantic import TypeAdapter
from rich.text import Text

from agent.home import write_atomically
from memory.faults import Fault
from server.client import connect
from server.config import Config
from server.settings import agent_settings
from server.setup import FINISHED, answers
from server.setup.interview import Field, Interview
from server.setup.model import is_remote, model

WELCOME = "Enter keeps or skips, Ctrl-D goes to the chat, and each answer is saved at once."


async def set_up(config: Config, section: str | None) -> None:
    async with connect(config) as client:
        interview = Interview(config, client)
        interview.say(f"Hello, I am {interview.value('AGENT_NAME')}. Let us get you set up.", "bold")
        interview.say(WELCOME, "dim")
        interview.guided = is_remote(interview)
        try:
            for name in [section] if section else SECTIONS:
                await SECTIONS[name](interview)
        except EOFError:
            pass
        if not section:
            write_atomically(config.home / FINISHED, "")
        name = interview.value("OWNER_NAME")
        interview.heading(f"All set{name and f', {name}'}.", "`famulus init` changes any of this; so does asking me.\n")


async def owner(interview: Interview) -> None:
    interview.heading("You", "Your email is how I know your mail from a stranger's.")
    await interview.detail("OWNER_NAME")
    await interview.detail("OWNER_EMAIL")
    await interview.detail("OWNER_TIMEZONE", agent_settings(interview.config).owner.timezone.key)


async def personality(interview: Interview) -> None:
    interview.heading("Me", "What to call me, and how I should sound.")
    await interview.detail("AGENT_NAME")
    await interview.detail("AGENT_PROFILE", options=answers.PERSONALITIES)


async def telegram(interview: Interview) -> None:
    interview.heading("Telegram", "Chat with me from your phone.")
    if await _wanted(interview, "TELEGRAM_BOT_TOKEN"):
        interview.say("In Telegram, send /newbot to @BotFather, and copy the token that it gives you.", "dim")
        connected = await interview.connect("telegram", Field("TELEGRAM_BOT_TOKEN", "Bot token"))
        if connected and not interview.value("TELEGRAM_OWNER_ID"):
            interview.say("To pair, send your bot the code that is shown when the chat opens.")


async def email(interview: Interview) -> None:
    interview.heading("Email", "An address of my own, from AgentMail.")
    if await _wanted(interview, "AGENTMAIL_API_KEY") and await _knows(interview, "OWNER_EMAIL"):
        interview.say("Get a key at console.agentmail.to; I make the inbox.", "dim")
        await interview.connect("email", Field("AGENTMAIL_API_KEY", "AgentMail key"))


async def sms(interview: Interview) -> None:
    interview.heading("SMS and iMessage", "Text me, through Sendblue.")
    if await _wanted(interview, "SENDBLUE_API_KEY") and await _knows(interview, "OWNER_PHONE"):
        interview.say("Sendblue's dashboard has the key, its secret and the number of your line.", "dim")
        keys = Field("SENDBLUE_API_KEY", "Sendblue key"), Field("SENDBLUE_API_SECRET", "Sendblue secret")
        await interview.connect("sms", *keys, Field("SENDBLUE_PHONE_NUMBER", "The line's number", answers.phone))


async def apps(interview: Interview) -> None:
    interview.heading("Apps", "Slack, Notion, GitHub and many more, through Composio.")
    if await _wanted(interview, "COMPOSIO_API_KEY"):
        interview.say("Get a key at platform.composio.dev", "dim")
        if await interview.connect("composio", Field("COMPOSIO_API_KEY", "Composio key")):
            interview.say("In the chat, ask me to connect an app.")


async def imports(interview: Interview) -> None:
    interview.heading("Your history", "I can start out knowing it.")
    interview.say("Drag in a ChatGPT or Claude export, or an Obsidian vault.", "dim")
    interview.say(f"Or type `{answers.AGENT_FOLDERS}` for what OpenClaw, Claude Code and Codex keep here.", "dim")
    label = "File or folder"
    while path := await interview.ask(label, answers.path):
        wanted = {"kind": "memories"} if path == answers.AGENT_FOLDERS else {"path": path}
        try:
            async with interview.waiting("Reading…") as status:
                async for kind, update in interview.client.events("POST", "/imports", json=wanted):
                    if kind == "report":
                        interview.say(f"✓ {update['text']}", "green")
                    else:
                        status.update(Text(update["text"]))
            label = "Another"
        except Fault as fault:
            interview.say(f"✗ {fault}", "red")


async def automations(interview: Interview) -> None:
    interview.heading("Every day", "Nothing runs by itself unless you say so.")
    for variable, offer in {
        "DAILY_STATS_REPORT": "A report of what I did and what it cost (free)",
        "DAILY_SELF_IMPROVEMENT": "One idea for being more useful to you (calls the model)",
    }.items():
        was = _SWITCH.validate_python(interview.value(variable))
        if not interview.is_fixed(variable) and await interview.confirm(offer, default=was) != was:
            await interview.store({variable: str(not was).lower()})


async def _wanted(interview: Interview, key: str) -> bool:
    return await interview.confirm("It is set up. Check or change it" if interview.value(key) else "Set it up now")


async def _knows(interview: Interview, detail: str) -> bool:
    if not interview.value(detail):
        await interview.detail(detail)
    if not (known := bool(interview.value(detail))):
        interview.say("Skipped: without that I could not tell you from a stranger.", "dim")
    return known


_SWITCH = TypeAdapter(bool)
SECTIONS: dict[str, Callable[[Interview], Awaitable[None]]] = {
    section.__name__: section
    for section in (model, owner, personality, telegram, email, sms, apps, imports, automations)
}
