"""Searching the web, browsing it, and small public services."""

from agent.api import Api
from agent.assistant import Assistant
from agent.pack import Pack
from memory.section import Section
from tools.packs.web.browser import Browser, BrowserSettings
from tools.packs.web.lookups import LookupSettings, lookup_tools
from tools.packs.web.search import SearchSettings, search_tool
from tools.packs.web.weather import WeatherSettings, weather_tool


class Settings(Section):
    search: SearchSettings
    weather: WeatherSettings
    lookups: LookupSettings
    browser: BrowserSettings


def build(assistant: Assistant, settings: Settings) -> Pack:
    search, meteo = settings.search.api(), Api("Open-Meteo")
    console = Api("The service", headers={"User-Agent": "curl/8 (famulus)"})  # any other client is sent HTML
    browser, browsing = Browser(settings.browser), bool(settings.browser.api_key)

    async def check() -> str:
        if settings.search.chosen == "tavily":
            await search.request("GET", "/usage")
        return f"searches with {settings.search.chosen}{f'; {await browser.check()}' if browsing else ''}"

    async def close() -> None:
        for client in (search, meteo, console, browser.api):
            await client.close()

    return Pack(
        "web",
        f"weather, crypto, cheat sheets{', browser' if browsing else ''}",
        tools=[
            search_tool(assistant, settings.search, search),
            weather_tool(settings.weather, meteo),
            *lookup_tools(settings.lookups, console),
            *([browser.tool()] if browsing else []),
        ],
        missing="" if browsing else "Set BROWSER_USE_API_KEY for interactive browsing.",
        check=check,
        close=close,
    )
