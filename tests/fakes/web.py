"""A pretend internet on one loopback server. Whatever address a fetcher asks for, only that server is dialled."""

import httpx
from aiohttp import web

from persona.media.fetching import Fetcher

PUBLIC = "93.184.215.14"
SEARCH_PAGES = {
    "duckduckgo": (
        "html.duckduckgo.com/html/",
        '<div class="result__body"><h2>{0.title}</h2><a href="{0.url}">{0.snippet}</a></div>',
    ),
    "startpage": (
        "www.startpage.com/sp/search",
        '<div class="result css-1"><a href="{0.url}"><h2>{0.title}</h2></a><p>{0.snippet}</p></div>',
    ),
    "yahoo": (
        "search.yahoo.com/search",
        '<div><div class="compTitle"><a href="{0.url}"><h3>{0.title}</h3></a></div><div>{0.snippet}</div></div>',
    ),
}
"""Each engine's place, and a result as ddgs expects it there."""


class FakeWeb:
    """`pages` maps "host/path" to HTML, or to an aiohttp handler. Unless `names` says so, a name is public."""

    def __init__(self):
        self.pages = {}
        self.names = {}
        self.dialled = []
        """The addresses that the fetcher meant to connect to."""
        self.down = set()
        self.requests = []
        self.server_names = []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def fetcher(self, **limits):
        return Fetcher(self._resolve, lambda: _Loopback(self), **limits)

    def serve(self, place, body, mime, **headers):
        async def handler(request):
            return web.Response(body=body, headers={"Content-Type": mime, **headers})

        self.pages[place] = handler

    def take_searches(self, assign):
        """Points ddgs here. Each engine answers with a bot check, HTTP 202, until it is given `search_results`."""
        from ddgs.http_client import HttpClient

        async def bot_check(request):
            return web.Response(status=202, text="Are you a bot?")

        def request(client, method, address, **options):
            url = httpx.URL(address.partition(";")[0])
            return send(
                client, method, f"http://127.0.0.1:{self.port}{url.path}", headers={"Host": url.host}, **options
            )

        send = HttpClient.request
        assign(HttpClient, "request", request)
        self.pages |= {place: bot_check for place, _ in SEARCH_PAGES.values()}
        self.pages["www.startpage.com/"] = "<form id='search'><input name='sc' value='1'></form>"

    def search_results(self, engine, *results):
        place, result = SEARCH_PAGES[engine]
        self.pages[place] = f"<html><body>{''.join(map(result.format, results))}</body></html>"

    def redirect(self, place, location):
        async def handler(request):
            return web.Response(status=302, headers={"Location": location, "Set-Cookie": "id=1"})

        self.pages[place] = handler

    async def _resolve(self, host):
        literal = ":" in host or host.replace(".", "").isdigit()
        found = self.names.get(host, [host if literal else PUBLIC])
        return found() if callable(found) else found

    async def _handle(self, request):
        self.requests.append(request)
        page = self.pages.get(request.host + request.path)
        if page is None:
            return web.Response(status=404)
        return web.Response(text=page, content_type="text/html") if isinstance(page, str) else await page(request)


class _Loopback(httpx.AsyncHTTPTransport):
    def __init__(self, fake):
        super().__init__(verify=False)
        self._fake = fake

    async def handle_async_request(self, request):
        self._fake.dialled.append(request.url.host)
        self._fake.server_names.append(request.extensions.get("sni_hostname"))
        if request.url.host in self._fake.down:
            raise httpx.ConnectError("down")
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self._fake.port)
        return await super().handle_async_request(request)


def article(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<html><head><title>{title}</title></head><body><nav><a href='/'>Home</a> <a href='/in'>Sign in</a></nav>"
        f"<article>{body}</article><footer>All rights reserved</footer></body></html>"
    )
