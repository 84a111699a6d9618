import asyncio
import gzip
import socket

import pytest
from aiohttp import web

from agent.policy import Who
from agent.taint import given_urls
from agent.threads import Thread
from tests.kit.channel import Pipe
from tests.kit.model import Call
from tests.kit.web import Site, redirect
from tools import Fault
from tools.fetching import fetch, is_public


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "2002:a00:1::",
        "64:ff9b::a00:1",
        "::10.0.0.1",
    ],
)
def test_an_address_is_classed_as_private(address):
    assert not is_public(address) and is_public("93.184.215.14") and is_public("64:ff9b::5db8:d70e")


async def test_a_private_server_is_not_reached_under_any_spelling_or_by_redirect(site):
    async with Site() as private:
        port = private.host.partition(":")[2]
        site.pages["/hop"] = redirect(private.url)
        hosts = (
            "127.0.0.1",
            "localhost",
            "127.1",
            "2130706433",
            "0x7f.0.0.1",
            "[::ffff:127.0.0.1]",
            f"{site.host}@127.0.0.1",
        )
        for url in (*(f"http://{host}:{port}/" for host in hosts), f"{site.url}/hop"):
            with pytest.raises(Fault, match="private address"):
                await fetch(url, [site.host])
        assert site.hits == ["/hop"] and not private.hits


async def test_the_address_that_was_checked_is_the_one_reached(site, monkeypatch):
    lookups, port = [], int(site.host.partition(":")[2])

    async def answers_once(host, *_, **__):
        lookups.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", answers_once)
    assert (await fetch(f"http://site.test:{port}/a", ["site.test"])).status == 200 and lookups == ["site.test"]


async def test_limits_and_failures_are_named(site):
    site.pages = {
        "/bomb": lambda: web.Response(body=gzip.compress(bytes(30_000_000), 1), headers={"Content-Encoding": "gzip"}),
        "/loop": redirect("/loop"),
        "/file": redirect("file:///anything"),
        "/gone": lambda: web.Response(status=404),
    }
    for path, said in {
        "/bomb": "larger than 10 MB",
        "/loop": "redirects more",
        "/file": "not an http",
        "/gone": "404",
    }.items():
        with pytest.raises(Fault, match=said):
            await fetch(site.url + path, [site.host])


async def test_a_page_becomes_readable_text_whose_links_can_be_followed(app, model, site):
    site.pages["/a/one"] = "Read <a href='two?x=1'>on</a>."
    site.pages["/a/two"] = lambda: web.Response(
        body="Café".encode("cp1252"), content_type="text/plain", charset="cp1252"
    )
    model.script(Call("fetch_url", url=f"{site.url}/a/one"), Call("fetch_url", url=f"{site.url}/a/two?x=1"))
    assert await (await app.start(FETCH_ALLOWED_HOSTS=site.host)).say("read it") == "ok"
    first, second = model.results()
    assert f"[on]({site.url}/a/two?x=1)" in first and "spy" not in first and "Site menu" not in first
    assert "\nCafé\n" in second


async def test_the_allowed_private_hosts_are_the_owners_alone(app, model, site):
    pipe = await Pipe().mount((await app.start(FETCH_ALLOWED_HOSTS=site.host)).assistant)
    model.script(Call("fetch_url", url=f"{site.url}/page"))
    await pipe.say(f"Read {site.url}/page", "kim", Who.MEMBER)
    assert "private address" in model.results()[0] and not site.hits


async def test_a_tainted_turn_follows_only_so_many_links(app, model, site):
    app.write("config.yaml", "packs:\n  fetch:\n    tainted_limit: 1\n")
    site.pages["/list"] = f"{site.url}/yes or {site.url}/no"
    model.script(*(Call("fetch_url", url=f"{site.url}/{path}") for path in ("list", "yes", "no")))
    assert "Approval 1" in await (await app.start(FETCH_ALLOWED_HOSTS=site.host)).say("read it")
    assert site.hits == ["/list", "/yes"]


async def test_a_given_link_is_followed_unasked_however_it_was_set_in_prose(app, model, site):
    url, paths = site.url, ["/one", "/Mercury_(planet)", "/Moore's_law", "/two", "/three/", "/four"]
    site.pages["/one"] = f"<a href='{url}/four'>{url}/five</a>"
    model.script(*(Call("fetch_url", url=url + path) for path in paths))
    await app.start(FETCH_ALLOWED_HOSTS=site.host)
    assert await app.say(f"See {url}/Mercury_(planet). Or {url}/Moore's_law, {url}/two#top or “{url}/three”") == "ok"
    assert len(site.hits) == len(paths)
    assert "news.example" in given_urls([Thread("main").event("message", "Now try news.example.")])
