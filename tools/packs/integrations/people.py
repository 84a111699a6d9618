"""Finding people and their addresses."""

from functools import partial
from typing import Any

from pydantic import NonNegativeInt

from agent.tool import Tool
from tools import Fault
from tools.packs.integrations.service import BEARER, Service, given, integration
from tools.polling import poll


@integration("people", "PEOPLEDATALABS_API_KEY", {"X-Api-Key": "{key}"})
def peopledatalabs(service: Service) -> list[Tool]:
    @service.paid()
    async def peopledatalabs_enrich(
        email: str = "", profile: str = "", phone: str = "", name: str = "", company: str = ""
    ) -> Any:
        """Look up a person by email, profile URL, phone, or name with company."""
        query = given({"email": email, "profile": profile, "phone": phone, "name": name, "company": company})
        found = await service.api.json("GET", "/person/enrich", params=query | {"min_likelihood": 6}, allow=(404,))
        return {"likelihood": found["likelihood"], **given(found["data"])} if found.get("data") else "No match."

    return [peopledatalabs_enrich]


@integration("people", "VOILANORBERT_API_KEY", {})
def voilanorbert(service: Service) -> list[Tool]:
    ask = partial(service.api.json, auth=("famulus", service.access.key))

    @service.paid()
    async def voilanorbert_find_email(name: str, domain: str = "", company: str = "") -> Any:
        """Find someone's email address from their name and a domain or company."""
        contact = await ask("POST", "/search/name", data=given({"name": name, "domain": domain, "company": company}))
        if contact.get("searching"):
            contact = await poll(partial(ask, "GET", f"/contacts/{contact['id']}"), lambda it: not it.get("searching"))
        return contact.get("email") or "No address was found."

    return [voilanorbert_find_email]


@integration("people", "HUNTER_API_KEY", {"X-API-KEY": "{key}"}, "/account")
def hunter(service: Service) -> list[Tool]:
    @service.paid()
    async def hunter_domain_search(domain: str, offset: NonNegativeInt = 0) -> Any:
        """List ten email addresses at a domain."""
        return await service.get("/domain-search", domain=domain, offset=offset)

    @service.paid()
    async def hunter_find_email(domain: str, first_name: str, last_name: str) -> Any:
        """Find someone's email address."""
        return (await service.get("/email-finder", domain=domain, first_name=first_name, last_name=last_name))["data"]

    @service.paid()
    async def hunter_verify_email(email: str) -> Any:
        """Check whether an address can receive mail."""
        look = partial(service.api.request, "GET", "/email-verifier", params={"email": email})
        return (await poll(look, lambda response: response.status_code != 202)).json()["data"]

    return [hunter_domain_search, hunter_find_email, hunter_verify_email]


@integration("people", "HAPPENSTANCE_API_KEY", BEARER, "/usage")
def happenstance(service: Service) -> list[Tool]:
    @service.paid(seconds=300)
    async def happenstance_search(text: str) -> Any:
        """Find people in the owner's network from a description."""
        started = await service.post("/search", text=text, include_my_connections=True)
        found = await poll(partial(service.get, f"/search/{started['id']}"), lambda it: it["status"] != "RUNNING")
        if found["status"] != "COMPLETED":
            raise Fault("Happenstance's search failed; try other words.")
        return found.get("results") or "Nobody matches."

    return [happenstance_search]
