"""A real Chromium, from PATH."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        try:
            yield browser
        finally:
            await browser.close()


async def visit(page, address):
    """Goes to `PAGE[/ARGUMENT]` from another page, as a click on a link would."""
    await page.evaluate("address => { location.hash = `#/${address}` }", address)
    await page.wait_for_selector(f"main[data-page={address.partition('/')[0]}][aria-busy=false]")
