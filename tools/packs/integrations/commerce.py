"""Domains and shops. Nothing here can buy anything."""

import time
from typing import Any

from pydantic import NonNegativeInt, PositiveInt

from agent.tool import Tool
from tools import Fault, Risk
from tools.packs.integrations.service import BEARER, Service, given, integration, only

SHOPIFY_VERSION = "2026-10"
SHOPIFY_FIELDS = {
    "products": "id title status totalInventory",
    "orders": "id name createdAt displayFulfillmentStatus totalPriceSet { shopMoney { amount currencyCode } }",
}


@integration(
    "domains",
    "GODADDY_API_KEY and GODADDY_API_SECRET",
    {"Authorization": "sso-key {key}:{secret}"},
    "/domains?limit=1",
    ready=lambda access: access.key and access.secret,
)
def godaddy(service: Service) -> list[Tool]:
    @service.free()
    async def godaddy_check_domain(domain: str) -> Any:
        """Whether a domain is free to register. GoDaddy refuses this to accounts with under 50 domains."""
        return only([await service.get("/domains/available", domain=domain)], "domain", "available", "definitive")[0]

    @service.free()
    async def godaddy_domains(after: str = "") -> Any:
        """List 50 of the owner's domains, after the one named."""
        return only(await service.get("/domains", limit=50, marker=after), "domain", "status", "expires", "renewAuto")

    return [godaddy_check_domain, godaddy_domains]


@integration(
    "shops",
    "SHOPIFY_ACCESS_TOKEN and SHOPIFY_STORE_DOMAIN",
    {},
    ready=lambda access: access.store and (access.key or (access.client_id and access.secret)),
)
def shopify(service: Service) -> list[Tool]:
    access = service.access
    token, expires = access.key, float("inf") if access.key else 0

    async def page(kind: str, search: str, after: str) -> Any:
        """The queries are fixed, because the same endpoint runs mutations."""
        nonlocal token, expires
        if time.time() >= expires:  # newer apps get no permanent token
            form = {"grant_type": "client_credentials", "client_id": access.client_id, "client_secret": access.secret}
            granted = await service.api.json("POST", "/admin/oauth/access_token", data=form)
            token, expires = granted["access_token"], time.time() + granted.get("expires_in", 86400) - 300
        listing = f"{kind}(first: 20, reverse: true, query: $search, after: $after)"
        fields = f"nodes {{ {SHOPIFY_FIELDS[kind]} }} pageInfo {{ hasNextPage endCursor }}"
        query = f"query($search: String, $after: String) {{ {listing} {{ {fields} }} }}"
        body = {"query": query, "variables": given({"search": search, "after": after})}
        path = f"/admin/api/{SHOPIFY_VERSION}/graphql.json"
        reply = await service.api.json("POST", path, json=body, headers={"X-Shopify-Access-Token": token})
        if reply.get("errors"):
            raise Fault(f"Shopify refused: {str(reply['errors'])[:300]}")
        return reply["data"][kind]

    @service.free()
    async def shopify_products(search: str = "", after: str = "") -> Any:
        """List the shop's products. `after` is the last page's endCursor."""
        return await page("products", search, after)

    @service.free()
    async def shopify_orders(search: str = "", after: str = "") -> Any:
        """List the shop's orders, newest first. `after` is the last page's endCursor."""
        return await page("orders", search, after)

    return [shopify_products, shopify_orders]


@integration("shops", "PRINTFUL_API_KEY", BEARER | {"X-PF-Store-Id": "{store}"}, "/oauth/scopes")
def printful(service: Service) -> list[Tool]:
    async def page(path: str, offset: int, *fields: str) -> Any:
        found = await service.get(path, offset=offset, limit=20)
        return {"result": only(found["result"], *fields), "paging": found.get("paging")}

    @service.free(outward=False)
    async def printful_products(offset: NonNegativeInt = 0, product: NonNegativeInt = 0) -> Any:
        """List the store's products, or one product's variants."""
        if product:
            variants = (await service.get(f"/store/products/{product}"))["result"]["sync_variants"]
            return only(variants, "id", "name", "retail_price", "currency")
        return await page("/store/products", offset, "id", "name", "variants")

    @service.free(outward=False)
    async def printful_orders(offset: NonNegativeInt = 0) -> Any:
        """List the store's orders."""
        return await page("/orders", offset, "id", "status", "created", "retail_costs")

    @service.free(risk=Risk.WRITE_HIGH)
    async def printful_draft_order(recipient: dict[str, str], quantities: dict[int, PositiveInt]) -> Any:
        """Draft an order, for the owner to confirm at Printful. `recipient` has name, address1, city, state_code,
        country_code and zip; `quantities` is by variant id."""
        items = [{"sync_variant_id": variant, "quantity": quantity} for variant, quantity in quantities.items()]
        order = (await service.post("/orders", recipient=recipient, items=items))["result"]
        return only([order], "id", "status", "costs", "dashboard_url")[0]

    return [printful_products, printful_orders, printful_draft_order]
