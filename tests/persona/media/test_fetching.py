import asyncio
import gzip
import tracemalloc

import pytest
from aiohttp.web import StreamResponse

from persona.media.notes import Unreadable
from tests.fakes.web import PUBLIC

NOT_PUBLIC = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 224.0.0.1 255.255.255.255 "
    "::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"
)


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
async def test_a_name_with_any_address_that_is_not_public_is_never_dialled(web, address):
    web.names["inside.test"] = [PUBLIC, address]
    with pytest.raises(Unreadable, match="not public"):
        await web.fetcher().get("http://inside.test/")
    assert web.dialled == []


@pytest.mark.parametrize(
    "target",
    ["http://inside.test/", "//10.0.0.1/", "http://a.test@inside.test/", "file:///notes", "http://a:b", "ftp://a"],
)
async def test_every_redirect_is_checked(web, target):
    web.names["inside.test"] = ["10.0.0.1"]
    web.redirect("a.test/", target)
    with pytest.raises(Unreadable):
        await web.fetcher().get("http://a.test/")
    assert web.dialled == [PUBLIC]


async def test_it_dials_the_address_that_it_checked_under_the_name_that_was_asked(web):
    web.names["a.test"] = iter([[PUBLIC], ["10.0.0.1"]]).__next__
    web.pages["a.test/"] = "hello"
    assert (await web.fetcher().get("https://a.test/")).data == b"hello"
    assert (web.dialled, web.server_names) == ([PUBLIC], ["a.test"])


async def test_it_falls_back_from_ipv6(web):
    web.names["a.test"] = ["2606:2800::1", PUBLIC]
    web.down.add("2606:2800::1")
    web.pages["a.test/"] = "hello"
    assert (await web.fetcher().get("http://a.test/")).data == b"hello"


async def test_a_redirect_is_followed_without_cookies_or_passwords(web):
    web.redirect("a.test/", "/moved")
    web.serve("a.test/moved", gzip.compress(b"here"), "Text/Plain; charset=latin-1", **{"Content-Encoding": "gzip"})
    fetched = await web.fetcher().get("http://name:word@a.test/")
    assert (fetched.data, fetched.mime, fetched.charset) == (b"here", "text/plain", "latin-1")
    assert not any({"Cookie", "Authorization"} & set(request.headers) for request in web.requests)


async def test_a_redirect_loop_ends(web):
    web.redirect("a.test/", "/")
    with pytest.raises(Unreadable, match="redirects"):
        await web.fetcher().get("http://a.test/")
    assert len(web.requests) == 6


@pytest.mark.parametrize(("chunk", "pause", "seconds", "reason"), [(65_536, 0, 30, "larger"), (1, 0.02, 0.3, "took")])
async def test_a_response_without_end_is_cut(web, chunk, pause, seconds, reason):
    async def endless(request):
        response = StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(bytes(chunk))
            await asyncio.sleep(pause)

    web.pages["a.test/"] = endless
    with pytest.raises(Unreadable, match=reason):
        await web.fetcher(seconds=seconds, max_bytes=1_000_000).get("http://a.test/")


@pytest.mark.parametrize("layers", [1, 2])
async def test_a_bomb_is_never_inflated(web, layers):
    bomb = bytes(30_000_000)
    for _ in range(layers):
        bomb = gzip.compress(bomb)
    web.serve("a.test/", bomb, "text/html", **{"Content-Encoding": ", ".join(["gzip"] * layers)})
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match=r"larger|compressed"):
            await web.fetcher(max_bytes=1_000_000).get("http://a.test/")
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()
