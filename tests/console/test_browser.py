"""The console in a real Chromium. Each test goes far, since starting a browser is slow."""

import json

import pytest
from playwright.async_api import expect

from agent.channel import Rejected
from agent.jobs import Job, Jobs, Say, Task
from agent.jobs.job import OBJECTIVE
from agent.ledger import Account, Usage
from agent.threads import Thread
from memory.events import File, Kind
from memory.graph.names import CLEAN
from memory.graph.writer import Name, Writer
from memory.summaries import entity_branch, touch
from tests.kit.browser import CHROMIUM, chromium, visit
from tests.kit.channel import Pipe
from tests.kit.model import Call, Deltas
from tests.kit.standin import eventually
from tools import Risk, tool

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"
FITS = "[...document.querySelectorAll('html, main, .tabs')].every((each) => each.scrollWidth <= each.clientWidth)"

COPY_CELLS = """async () => {
  const canvas = new OffscreenCanvas(1, 1);
  canvas.getContext("2d");
  const forms = { "text/plain": "a\\tb", "text/html": "<table></table>", "image/png": await canvas.convertToBlob() };
  await navigator.clipboard.write([new ClipboardItem(forms)]);
}"""


@pytest.fixture
async def page(app):
    """Signed in. A script error, or anything that the policy had to block, fails the test."""
    await app.start()
    async with chromium() as browser:
        page, faults = await browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        await page.goto(app.url + (await app.post("/console/link"))["path"])
        await page.get_by_text("How can I help?").wait_for()
        yield page
    assert not faults


async def steer_a_schedule_by_keyboard(app, page):
    await Jobs(app.assistant).put(Job(Say("Wind the clock"), "in 5 hours", destination=Thread("main")))
    await visit(page, "schedules")
    card, focus = page.locator(".job", has_text="Wind the clock"), page.locator(":focus")
    await card.get_by_text("Runs and deliveries").press("Enter")
    await expect(card).to_contain_text("It has not run yet.")
    await card.get_by_role("button", name="Pause").focus()
    for label in ("Resume", "Pause"):
        await page.keyboard.press("Enter")
        await expect(focus).to_have_text(label)
    await card.get_by_role("button", name="Run now").press("Enter")
    await expect(card.locator(".run")).to_contain_text("Delivery: sent")
    await card.get_by_role("button", name="Cancel…").press("Enter")
    await page.get_by_role("button", name="Cancel it").press("Enter")
    await expect(card).to_be_hidden()


async def paste_cells_and_read_a_mixed_reply(model, page):
    model.script("مرحبا\n\n```\nf():\n```\n\n2*3*4 is not 3~5 or 7~9, ~~or~~\n\n0. a<br>b")
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await page.get_by_label("Message", exact=True).click()
    await page.evaluate(COPY_CELLS)
    await page.keyboard.press("ControlOrMeta+V")
    await expect(page.get_by_label("Message", exact=True)).to_have_value("a\tb")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Message", exact=True)).to_be_empty()
    reply = page.locator(".lines .prose", has_text="مرحبا")
    await expect(reply.locator("p:dir(ltr)")).to_have_text("2*3*4 is not 3~5 or 7~9, or")
    assert await reply.locator("p:dir(rtl), pre:dir(ltr), del, ol[start='0'] br").count() == 4


async def open_a_page_while_the_server_is_away(page):
    await page.route("**/health", lambda route: route.abort())
    await visit(page, "health")
    await expect(page.locator("main")).to_contain_text("Famulus cannot be reached")
    await page.unroute("**/health")
    await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # it connects again
    await expect(page.locator("main")).not_to_contain_text("Famulus cannot be reached")


async def test_chat_and_work_from_sign_in_to_sign_out(app, model, page):
    @tool(risk=Risk.WRITE_HIGH)
    async def publish(text: str) -> str:
        """Publish a text."""
        return "Published."

    app.assistant.register(publish)
    assert "code" not in page.url and not await page.context.cookies()
    await paste_cells_and_read_a_mixed_reply(model, page)
    model.script(Call("publish", text="left\u202eright"), "It is **out**.", Deltas([{"content": "So far"}], "hang"))
    await page.locator("input[type=file]").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"a draft"})
    await page.get_by_label("Message", exact=True).fill("Publish this")
    await page.keyboard.press("Enter")
    await expect(page.locator(".approval")).to_contain_text("left\\u{202e}right")
    await page.get_by_role("button", name="Approve", exact=True).press("Enter")
    await expect(page.locator(".lines strong").last).to_have_text("out")
    await expect(page.locator(".lines .tool code").first).to_have_text("publish")
    assert "a draft" in model.prompt()

    await page.get_by_label("Message", exact=True).fill("Go on")
    await page.keyboard.press("Enter")
    await expect(page.locator(".draft")).to_contain_text("So far")
    await page.get_by_label("Stop").click()
    await expect(page.locator(".draft")).to_be_hidden()

    await app.assistant.outbox.post(Thread("main"), "Here", files=[File("page.html", "text/html", MARKUP.encode())])
    async with page.expect_download() as saving:
        await page.get_by_role("button", name="page.html").click()
    saved = await saving.value
    assert (saved.suggested_filename, (await saved.path()).read_text()) == ("page.html", MARKUP)

    model.script(Call("publish", text="from a job"))
    await Jobs(app.assistant).put(Job(Task("Publish it"), source=OBJECTIVE, destination=Thread("main")))
    await expect(page.locator(".approval")).to_contain_text("from a job")
    await page.get_by_role("button", name="Deny").click()
    await expect(page.locator(".approval")).to_be_hidden()

    await app.assistant.outbox.post(Thread("main"), "_a*" * 6000)  # parsing this would freeze the tab
    await expect(page.locator(".assistant > .verbatim")).to_contain_text("_a*_a*")

    await open_a_page_while_the_server_is_away(page)
    await steer_a_schedule_by_keyboard(app, page)

    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_text("Sign in to Famulus")).to_be_visible()
    assert not await app.assistant.state.under("console:")


async def test_markup_stays_text_on_every_page(app, model, page, site):
    assistant = app.assistant

    def link(connection):
        writer = Writer(connection, assistant.log.add(connection, Thread("main").event(Kind.FACT, MARKUP)))
        one, other = writer.mention(Name(MARKUP), MARKUP), writer.mention(Name("Harbour"), MARKUP)
        writer.state(one, MARKUP, "", other, MARKUP)
        touch(connection, CLEAN, [entity_branch(one, MARKUP)])

    async def shows(address):
        await visit(page, address)
        await expect(page.locator("main")).to_contain_text(MARKUP)
        assert not await page.locator("main :is(img, script), a[href^=javascript]").count()
        assert await page.evaluate(FITS), f"{address} is too wide for a phone"

    await page.set_viewport_size({"width": 375, "height": 720})
    model.default = f"{MARKUP}\n\n![a]({site.url}/a.png) [b](javascript:alert(1)) | <script>alert(1)</script>"
    await app.say(f"walnut {MARKUP}")
    await assistant.database.write(link)
    await Jobs(assistant).put(Job(Say(MARKUP), "in 5 hours"))
    await Jobs(assistant).put(Job(Task(MARKUP), source=OBJECTIVE))
    assistant.ledger.record(Account.of(Thread("main"), None, "chat"), MARKUP, "agent", Usage(cost=0.5))
    pipe = await Pipe().mount(assistant)
    pipe.faults.append(Rejected(MARKUP))
    await assistant.outbox.post(pipe.thread("someone"), MARKUP)
    await eventually(lambda: app.get("/outbox/failures"))
    for address in ("search/walnut", "chat", "tree", "schedules", "objectives", "spending", "health", "graph"):
        await shows(address)

    harbour = page.get_by_role("button", name="Harbour", exact=True).locator("circle")
    await harbour.hover()
    start = await harbour.bounding_box()
    await page.mouse.down()
    await page.mouse.move(start["x"] + start["width"] / 2, start["y"] + start["height"] / 2 + 40, steps=2)
    await page.mouse.up()
    await page.locator(".frame").press("ArrowLeft")
    end = await harbour.bounding_box()
    assert (end["x"] - start["x"], end["y"] - start["y"]) == pytest.approx((60, 40), abs=3)
    await expect(page.locator(".panel h2")).to_have_text("Most mentioned")  # a drag is not a click
    await harbour.click()
    await expect(page.locator(".panel h2")).to_have_text("Harbour")
    await page.locator(".node:not(.chosen)").press("Enter")
    await expect(page.locator(".panel h2")).to_have_text(MARKUP)

    await visit(page, "core")
    await page.get_by_label("Human").fill(MARKUP)
    await page.get_by_role("button", name="Save").first.click()
    await expect(page.get_by_text("Set human.")).to_be_visible()
    assert (await app.get("/memory/blocks"))[0]["text"] == MARKUP

    await visit(page, "import")
    line = {"conversation": "c", "speaker": "Owner", "time": "2024-01-01T10:00:00Z", "text": f"quince {MARKUP}"}
    upload = {"name": f"{MARKUP}.jsonl", "mimeType": "", "buffer": json.dumps(line).encode()}
    await page.locator("input[type=file]").set_input_files(upload)
    await expect(page.locator(".badge")).to_have_text("Done")
    await shows("import")
    assert await app.found("quince")

    await page.get_by_role("link", name="Forget…").click()
    await expect(page.get_by_text("1 message matches")).to_be_visible()
    await page.get_by_label("What to forget").select_option("phrase")
    await page.get_by_label("Words or name").fill("quince")
    await page.keyboard.press("Enter")
    await expect(page.locator("main")).to_contain_text(MARKUP)
    await page.get_by_role("button", name="Forget…").click()
    await page.get_by_role("button", name="Forget", exact=True).click()
    await expect(page.get_by_text("Erased 1 message")).to_be_visible()
    assert not await app.found("quince") and not site.hits
