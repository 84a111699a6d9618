"""Services that answer in plain text: crypto rates, cheat sheets and this machine's public address."""

import ipaddress
from dataclasses import replace
from typing import Annotated, Literal
from urllib.parse import quote_plus

from pydantic import BeforeValidator, Field

from agent.api import Api
from agent.policy import Stakes, Who
from agent.settings import Url
from agent.tool import Arguments, Tool
from memory.section import Section
from tools import Context, Fault, Risk, tool
from tools.packs.web.given import was_said

# rate.sx answers in dollars, without saying so, for a currency that it does not know.
Currency = Annotated[
    Literal["USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "BRL", "KRW", "MXN", "PLN", "SEK"],
    BeforeValidator(lambda code: str(code).strip().upper()),
]


class LookupSettings(Section):
    rates_url: Url
    cheat_url: Url
    address_url: Url


def lookup_tools(settings: LookupSettings, api: Api) -> list[Tool]:
    async def read(url: str) -> str:
        return (await api.request("GET", url)).text.strip()

    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        words = " ".join(arguments.get(name, "") for name in ("coin", "topic", "question"))
        return replace(stakes, outward=not was_said(words, context))

    @tool(risk=Risk.READ, reach=Who.MEMBER, assess=weigh)
    async def crypto_rates(
        coin: Annotated[str, Field(pattern=r"^[A-Za-z0-9]{0,10}$")] = "", currency: Currency = "USD"
    ) -> str:
        """The price of one coin, by its symbol such as BTC, or with none a table of the ten largest."""
        base = settings.rates_url.replace("CURRENCY", currency.lower())
        if not coin:
            return await read(f"{base}/?qT&n=10")
        price = await read(f"{base}/1{coin.upper()}")
        try:
            return f"1 {coin.upper()} = {float(price):.10g} {currency} (rate.sx)"
        except ValueError:
            raise Fault(f"rate.sx has no price for {coin}; give a symbol such as BTC.") from None

    @tool(risk=Risk.READ, reach=Who.MEMBER, assess=weigh)
    async def cheat_sheet(
        topic: Annotated[str, Field(pattern=r"^\w[\w+#. -]*$", max_length=60)],
        question: Annotated[str, Field(max_length=200)] = "",
    ) -> str:
        """A cheat sheet for a command or a language, such as `tar`, or `python` with the question `reverse a list`."""
        path = "/".join(quote_plus(part) for part in (topic, question.strip(" .")) if part)
        sheet = await read(f"{settings.cheat_url}/{path}?qT")
        if sheet.startswith(("Unknown topic", "Unknown cheat sheet")):
            raise Fault(f"cheat.sh has no such sheet. {sheet[:300]}")
        return sheet

    @tool(risk=Risk.READ, trusted=True)
    async def public_address() -> str:
        """This computer's public IP address."""
        try:
            return str(ipaddress.ip_address((await read(settings.address_url)).partition("%")[0]))
        except (ValueError, Fault):
            raise Fault("The service gave no IP address; check the network and PUBLIC_ADDRESS_URL.") from None

    return [crypto_rates, cheat_sheet, public_address]
