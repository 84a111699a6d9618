"""Composio's REST API. Its SDK is not used, because it blocks and sends telemetry."""

import re
from typing import Any

from pydantic import Field

from agent.api import Api
from agent.settings import Url
from memory.faults import Fault
from memory.section import Section

MISSING = "Set COMPOSIO_API_KEY to connect apps such as Gmail and Slack."
MOST_ITEMS = 5000


class ComposioSettings(Section):
    api_key: str = Field(repr=False)
    base_url: Url
    user_id: str


class Composio:
    def __init__(self, settings: ComposioSettings) -> None:
        self._user = settings.user_id
        headers = {"x-api-key": settings.api_key}
        self._api = Api("Composio", f"{settings.base_url}/api/v3.1", headers, "COMPOSIO_API_KEY")

    async def execute(self, slug: str, arguments: dict[str, Any], version: str = "latest") -> Any:
        """Runs a tool on the owner's account and returns its data. It asks nobody: call it from within a tool."""
        body = {"arguments": arguments, "user_id": self._user, "version": version}
        outcome = await self._api.json("POST", f"/tools/execute/{_checked(slug)}", json=body, timeout=110)
        if not outcome.get("successful"):
            raise Fault(f"{slug} failed: {str(outcome.get('error') or 'Composio gave no reason')[:500].rstrip('.')}.")
        return outcome.get("data")

    async def apps(self, search: str, most: int) -> list[dict[str, Any]]:
        return await self._list("/toolkits", most, search=search, sort_by="usage")

    async def tools(self, app: str, search: str = "", most: int = MOST_ITEMS) -> list[dict[str, Any]]:
        found = await self._list("/tools", most, toolkit_slug=_checked(app), query=search, toolkit_versions="latest")
        return [tool for tool in found if not tool.get("is_deprecated")]

    async def accounts(self, app: str = "") -> list[dict[str, str]]:
        """Each one's id, app and status. The rest is left out, as it can hold the account's tokens."""
        found = await self._list("/connected_accounts", user_ids=self._user, toolkit_slugs=app)
        accounts = [{"id": each["id"], "app": each["toolkit"]["slug"], "status": each["status"]} for each in found]
        return [account for account in accounts if app in ("", account["app"])]

    async def link(self, app: str) -> str:
        """The page at which the owner signs in to an app."""
        configs = await self._list("/auth_configs", toolkit_slug=_checked(app))
        if not (config := next((each for each in configs if each.get("status") != "DISABLED"), None)):
            managed = {"toolkit": {"slug": app}, "auth_config": {"type": "use_composio_managed_auth"}}
            config = (await self._api.json("POST", "/auth_configs", json=managed))["auth_config"]
        body = {"auth_config_id": config["id"], "user_id": self._user}
        return str((await self._api.json("POST", "/connected_accounts/link", json=body))["redirect_url"])

    async def disconnect(self, account_id: str) -> None:
        await self._api.request("DELETE", f"/connected_accounts/{_checked(account_id)}", allow=(404,))

    async def close(self) -> None:
        await self._api.close()

    async def _list(self, path: str, most: int = MOST_ITEMS, **filters: str) -> list[dict[str, Any]]:
        query = {"limit": min(most, 200), **{name: value for name, value in filters.items() if value}}
        items: list[dict[str, Any]] = []
        while True:
            page = await self._api.json("GET", path, params=query)
            items += page["items"]
            if len(items) >= most or not (page["items"] and page.get("next_cursor")):
                return items[:most]
            query["cursor"] = page["next_cursor"]


def _checked(slug: str) -> str:
    if not re.fullmatch(r"[\w-]{1,200}", slug, re.ASCII):
        raise Fault(f"{slug[:60]!r} is not a Composio name, such as gmail or GMAIL_FETCH_EMAILS.")
    return slug
