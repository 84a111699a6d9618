from aiohttp import web

from tests.kit.standin import StandIn


class Site(StandIn):
    """A page is text, which becomes an article, or a function that makes the response."""

    def __init__(self):
        self.pages, self.hits = {}, []

    async def handle(self, request):
        self.hits.append(request.path_qs)
        page = self.pages.get(request.path, "Nothing of note.")
        if callable(page):
            return page()
        html = f"<html><body><nav><a href='/'>Site menu</a></nav><article><p>{page}</p></article><script>spy()</script>"
        return web.Response(text=html, content_type="text/html")


def redirect(url):
    return lambda: web.Response(status=302, headers={"Location": url})
