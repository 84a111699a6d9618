"""Other apps, through Composio: connecting an account, and the tools that the owner has enabled."""

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Who
from tools import Fault, Result, Risk, tool
from tools.composio import MISSING, Composio, ComposioSettings
from tools.listing import short_list
from tools.packs.composio.enabled import Enabled, risk_of

Settings = ComposioSettings
LISTED = 30
INSTRUCTIONS = "An app's tools run once it is connected and they are enabled; load_tools then shows them by name."


def build(assistant: Assistant, settings: Settings) -> Pack:
    if not settings.api_key:
        return Pack("composio", missing=MISSING)
    composio = Composio(settings)
    enabled = Enabled(assistant.state, composio)

    @tool(risk=Risk.READ)
    async def find_apps(search: str = "") -> str:
        """Find apps that can be connected, such as Slack or Notion."""
        apps = await composio.apps(search, LISTED)
        lines = (f"{app['slug']}: {((app.get('meta') or {}).get('description') or app['name'])[:150]}" for app in apps)
        return "\n".join(lines) or "No app matches."

    @tool(risk=Risk.READ)
    async def find_app_tools(app: str, search: str = "") -> str:
        """Find the tools that an app offers."""
        found = await composio.tools(_slug(app), search, LISTED)
        lines = (f"{each['slug']} ({risk_of(each)}): {(each.get('description') or '')[:150]}" for each in found)
        return "\n".join(lines) or "No tool matches."

    @tool(risk=Risk.READ, trusted=True)
    async def list_connected_apps() -> str:
        """List the connected accounts with their state, and the enabled tools."""
        lines = [f"{account['app']}: {account['status']}" for account in await composio.accounts()]
        names = short_list(await enabled.names(), 2000) or "none"
        return "\n".join([*(lines or ["No app is connected."]), f"Enabled tools: {names}"])

    @tool(risk=Risk.WRITE_HIGH, trusted=True, lasting=True, reach=Who.OWNER)
    async def connect_app(app: str) -> Result:
        """Give the owner a link at which to sign in to an app."""
        app = _slug(app)
        if any(account["status"] == "ACTIVE" for account in await composio.accounts(app)):
            return Result(f"{app} is already connected.")
        link = await composio.link(app)
        return Result("The owner has the link, and must now sign in.", receipt=f"Sign in to connect {app}: {link}")

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def disconnect_app(app: str) -> str:
        """Delete an app's connection at Composio, and disable its tools."""
        accounts = await composio.accounts(app := _slug(app))
        for account in accounts:
            await composio.disconnect(account["id"])
        return f"Removed {len(accounts)} connection(s) to {app} and {await enabled.remove(app, [])} tool(s)."

    @tool(risk=Risk.EXECUTE, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def enable_app_tools(app: str, tools: tuple[str, ...] = ()) -> str:
        """Enable some of an app's tools by name, or all of them."""
        app = _slug(app)
        offered = {each["slug"]: each for each in await composio.tools(app)}
        wanted = [*dict.fromkeys(name.upper() for name in tools)] or list(offered)
        if not wanted or (unknown := [name for name in wanted if name not in offered]):
            what = f"no tool {unknown[0]}" if wanted else "no tools"
            raise Fault(f"{app} has {what}; find_apps and find_app_tools show what there is.")
        await enabled.add(app, [offered[name] for name in wanted])
        return f"Enabled {len(wanted)} tool(s) of {app}: {short_list(wanted, 500)}."

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def disable_app_tools(app: str, tools: tuple[str, ...] = ()) -> str:
        """Disable some of an app's tools by name, or all of them."""
        return f"Disabled {await enabled.remove(_slug(app), [name.upper() for name in tools])} tool(s)."

    async def check() -> str:
        states = [f"{account['app']} ({account['status'].lower()})" for account in await composio.accounts()]
        return f"connected: {', '.join(states) or 'no app yet'}"

    finding, connecting = [find_apps, find_app_tools], [list_connected_apps, connect_app, disconnect_app]
    return Pack(
        "composio",
        "Slack, Notion, other apps",
        INSTRUCTIONS,
        tools=[*finding, *connecting, enable_app_tools, disable_app_tools],
        more_tools=enabled.tools,
        check=check,
        close=composio.close,
    )


def _slug(app: str) -> str:
    if not (slug := "".join(app.lower().split())):
        raise Fault("Name an app, such as slack.")
    return slug
