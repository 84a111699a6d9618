import asyncio
import time

import pytest
from aiohttp import web

from agent.jobs import Jobs
from tests.kit.model import Call, Status
from tests.kit.news import WEBHOOK, News, copywriter
from tests.kit.services import configure
from tests.kit.standin import eventually
from tests.kit.telegram import GROUP, Telegram
from tools.packs.newsletter import archive


@pytest.fixture
async def news(model):
    model["fast"].default = copywriter
    async with News() as served:
        yield served


def files(app):
    return [path.read_text() for path in sorted(app.home.glob("newsletters/*.md"))]


async def enable(app):
    await app.say("/agents enable newsletter")
    await app.decide()
    return await eventually(lambda: Jobs(app.assistant).named("agent:newsletter:issue"))


async def ended(app, job, runs):
    async def check():
        return sum(run["status"] in ("completed", "failed") for run in await app.get(f"/jobs/{job.id}/runs")) >= runs

    await eventually(check)
    await app.assistant.settle()


async def hour(app, job):
    runs = len(await app.get(f"/jobs/{job.id}/runs"))
    await app.post(f"/jobs/{job.id}/run")
    await ended(app, job, runs + 1)


async def test_once_enabled_each_hour_publishes_what_is_new_everywhere_unasked(app, model, news):
    paper = news.add("arxiv", "Sparse attention for long-context language models", "We train a transformer.")
    news.add("papers", "Sparse Attention for Long-Context LMs", link=paper, votes=90)
    news.add("reddit", "[R] This LLM paper is wild", link=f"https://arxiv.org/pdf/{paper}v2")
    news.add(
        "techcrunch", "AI chip maker raises $40M", "<p>For inference.</p>", "https://tc.example/chip/?utm_source=rss"
    )
    news.add("reddit", "Another AI round", link="http://www.tc.example/chip?fbclid=1")
    news.add("models", "lab/small-8b", votes=500)
    news.add("techcrunch", "The best toasters of the year")
    news.add("techcrunch", "An AI story of last month", hours=24 * 30)
    async with Telegram() as telegram:
        await telegram.serve(app, **news.with_x, NEWSLETTER_SCHEDULE="every 1h")
        assert "schedules off" in await app.say("/agents") and not await app.get("/schedules") and not news.asked
        job = await enable(app)
        assert {scope for _, scope in job.job.grants} == {"markdown", "telegram", "discord", "x"}
        assert job.job.audience != "owner"

        await hour(app, job)
        links = [f"https://arxiv.org/abs/{paper}v1", "https://huggingface.co/lab/small-8b", "https://tc.example/chip/"]
        (post,), (message,), (file,) = news.discord, await eventually(telegram.to), files(app)
        assert sorted(embed["url"] for embed in post["embeds"]) == links
        assert post["embeds"][0]["footer"]["text"] == "arXiv, Hugging Face, Reddit"
        assert sorted(entity["url"] for entity in message["entities"] if "url" in entity) == links
        assert "Now: AI chip maker raises $40M" in message["text"] and all(f"({link})" in file for link in links)
        assert news.x[0].startswith("Much has happened.\n\nNow: Sparse attention") and "http" not in news.x[0]

        news.add("techcrunch", "AI Chip Maker Raises $40M!")
        news.add("arxiv", "A benchmark of agents")
        news.add("arxiv", "Diffusion for robots")
        await hour(app, job)
        assert len(files(app)) == len(model["fast"].requests) == 1, "two new items make no issue and no model call"

        news.add("datasets", "lab/recipes")
        await hour(app, job)
        await eventually(lambda: len(telegram.to()) == 2)
        assert len(news.discord) == len(news.x) == 2 and "chip" not in files(app)[1] and "Diffusion" in files(app)[1]
        assert not await app.get("/approvals") and not model.requests
        stats = await app.say("/newsletter stats")
        assert all(
            part in stats for part in ("3, of which 1 skipped", "2, with 6 stories", "discord: 2 sent", "$0.030")
        )
        await app.stop()


async def test_a_dry_run_shows_the_issue_and_changes_nothing(app, news):
    news.stock()
    await app.start(**news.with_x)
    assert "Write `/newsletter`" in await app.say("/newsletter dryish")
    shown = await app.say("/newsletter --dry-run")
    assert shown.count("Now: ") == 4 and "markdown, discord, x" in shown
    assert not (files(app) or news.discord or news.x or await app.assistant.state.under("newsletter"))
    assert "Issue 1, with 4 stories" in await app.say("/newsletter")
    assert "No issue" in await app.say("/newsletter")


async def test_dead_sources_and_a_useless_model_do_not_stop_an_issue(app, model, news):
    await app.start(**news.variables, NEWSLETTER_FEEDS=f"{news.url}/feed.xml")
    junk = (
        "Sorry!",
        '{"stories": 7, "hook": []}',
        '{"stories": [null, {"n": 99, "headline": "x"}, {"n": 1}]}',
        Status(400),
    )
    for number, answer in enumerate(junk, 1):
        news.stock()
        news.add("feed", f"Robots learn trick{number} stunt{number}")
        news.faults["reddit"].append(web.Response(status=429))
        news.faults["models"].append(web.Response(text="<html>Down</html>"))
        news.items["reddit"].clear()
        model["fast"].script(answer)
        report = await app.say("/newsletter")
        assert "Reddit failed: answered 429" in report and "Hugging Face failed" in report and "own words" in report
        assert f"Robots learn trick{number}" in files(app)[-1] and len(news.discord) == number
    assert "Reddit is down" in await app.say("/agents")


async def test_the_owner_hears_once_that_every_source_or_a_destination_is_down(app, news):
    await app.start(**news.variables, NEWSLETTER_SOURCES="arXiv", NEWSLETTER_SCHEDULE="every 1h")
    job = await enable(app)
    news.faults["arxiv"] += [web.Response(text="<html>Down</html>"), web.Response(status=503)]
    news.faults["discord"].append(web.json_response({"message": "Unknown Webhook"}, status=404))
    for stocked in (0, 0, 3, 3):
        for _ in range(stocked):
            news.stock()
        await hour(app, job)
    told = "\n".join(await app.replies())
    assert told.count("No source gave") == told.count("check DISCORD_WEBHOOK_URL") == 1
    assert len(files(app)) == 2 and news.asked.count("discord") == 1


async def test_a_crash_in_the_middle_of_a_post_repeats_nothing(app, model, news):
    news.stock()
    news.faults["discord"].append(lambda request: asyncio.Event().wait())
    await app.start(**news.with_x)
    asking = asyncio.create_task(app.say("/newsletter"))
    await eventually(lambda: news.discord and news.x and files(app))
    await app.stop()
    await asyncio.gather(asking, return_exceptions=True)
    code, output, errors = await app.run("newsletter")  # with no server
    assert code == 0 and "discord: outcome unknown" in output and "No issue" in output, errors
    assert len(news.discord) == news.asked.count("x") == len(files(app)) == len(model["fast"].requests) == 1


async def test_a_stored_issue_is_finished_after_a_restart_as_it_was_written(app, model, news, monkeypatch):
    news.stock()
    stored = asyncio.Event()

    async def stall(self, issue):
        stored.set()
        await asyncio.Event().wait()

    async with Telegram() as telegram:
        await telegram.serve(app, **news.variables, NEWSLETTER_TELEGRAM_CHAT=str(GROUP), NEWSLETTER_SCHEDULE="every 1h")
        job = await enable(app)
        with monkeypatch.context() as patch:
            patch.setattr(archive.Archive, "remember", stall)
            await app.post(f"/jobs/{job.id}/run")
            await stored.wait()
            await app.stop()
        await app.start()
        await ended(app, job, 1)
        await hour(app, job)
        await eventually(lambda: telegram.to(GROUP))
        assert len(telegram.to(GROUP)) == len(news.discord) == len(files(app)) == len(model["fast"].requests) == 1
        await app.stop()


async def test_a_refusal_to_wait_is_retried_and_a_doubt_is_not(app, news):
    await app.start(**news.with_x)
    news.stock()
    news.faults["discord"].append(web.json_response({"retry_after": 0.01}, status=429, headers={"Retry-After": "0"}))
    news.faults["x"].append(web.Response(status=503))
    report = await app.say("/newsletter")
    assert "discord: sent" in report and "x: outcome unknown" in report
    await app.say("/newsletter")
    assert len(news.discord) == news.asked.count("x") == 1
    assert not app.files_holding(WEBHOOK)


async def test_x_is_opt_in_and_stops_at_its_budget(app, news):
    await app.start(**news.with_x | {"NEWSLETTER_X": "false"})
    news.stock()
    await app.say("/newsletter")
    assert "x" not in news.asked
    await configure(app, NEWSLETTER_X="true", NEWSLETTER_X_LINKS="true", NEWSLETTER_X_DAILY_BUDGET="0.4")
    for _ in range(3):
        news.stock()
        report = await app.say("/newsletter")
    assert "x: held back" in report and len(news.discord) == 4
    assert [post.count("https://") for post in news.x] == [1, 1]
    assert "cost of X: $0.400" in await app.say("/newsletter stats")


async def test_two_cycles_at_once_make_one_issue(app, news):
    await app.start(**news.variables)
    news.stock()
    await asyncio.gather(app.say("/newsletter"), app.post("/newsletter"))
    assert len(news.discord) == 1
    assert (await app.http.post("/newsletter", json={"dryrun": True})).status_code == 422


async def test_the_model_needs_one_approval_and_the_rules_hold(app, model, news):
    app.write("approvals.yaml", "post_newsletter: deny\n")
    await app.start(**news.variables)
    news.stock()
    model.script(Call("call_tool", name="run_newsletter", arguments={}))
    assert "it publishes a new issue to markdown, discord" in await app.say("Publish the news")
    assert not news.asked
    await app.approve()
    await eventually(lambda: files(app))
    await app.assistant.settle()
    assert not news.discord and not await app.get("/approvals")


async def test_state_is_pruned_but_not_of_what_a_feed_still_carries(app, news, monkeypatch):
    monkeypatch.setattr(archive, "KEPT_ISSUES", 1)
    await app.start(**news.variables)
    state = app.assistant.state
    for _ in range(2):
        news.items.clear()
        news.stock()
        await app.say("/newsletter")
    await state.set(archive.PUBLISHED, [[time.time() - 1e7, *row[1:]] for row in await state.get(archive.PUBLISHED)])
    assert "No issue" in await app.say("/newsletter")
    assert len(await state.get(archive.PUBLISHED)) == 4 and list(await state.under(archive.ISSUE)) == ["2"]


async def test_the_command_line_reaches_a_running_server(app, news):
    await app.start(**news.variables)
    news.stock()
    code, output, errors = await app.run("newsletter", "--dry-run")
    assert (code, output.count("Now: "), news.discord) == (0, 4, []), errors
