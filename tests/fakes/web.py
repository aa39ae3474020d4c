"""A pretend internet on one loopback server. Whatever address a fetcher asks for, only that server is dialled."""

import httpx
from aiohttp import web

from persona.preprocess.fetching import Fetcher

PUBLIC = "93.184.215.14"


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
