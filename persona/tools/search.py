"""The `search` tool: a web search, with the top pages read and summarised."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from memory import Memory
from persona.media.fetching import Fetcher
from persona.media.notes import Unreadable, line
from persona.media.pages import closest, digest, read_page, sentences
from persona.settings import Settings
from persona.settings.fields import SEARCH_ENGINES
from persona.tools.tool import FINDING_CHARACTERS, Result, ToolContext

log = logging.getLogger(__name__)

RESULTS = 5
PAGES_READ = 3
SEARCH_SECONDS = 10
SCRAPE_SECONDS = 5
"""For each keyless engine, so that a look-up has time for all of them."""
READING_SHARE = 0.5
"""Of the time left. The rest is for the steps that follow."""


@dataclass(frozen=True)
class Found:
    title: str
    url: str
    snippet: str


Engine = Callable[[str], Awaitable[Sequence[Found]]]
"""Raises `Unreadable` with the cause."""


def keyless(names: Sequence[str]) -> Engine:
    """Asks one engine after another, so that a query reaches no more of them than it must."""

    async def search(query: str) -> list[Found]:
        faults = []
        for name in names:
            try:
                if results := await asyncio.to_thread(_scrape, name, query):
                    return results
            except Unreadable as fault:
                faults.append(f"{SEARCH_ENGINES[name]} {fault}")
        if faults:
            log.warning("A web search failed (%s). With TAVILY_API_KEY set, Tavily is used.", "; ".join(faults))
            raise Unreadable("; ".join(faults))
        return []

    return search


def _scrape(name: str, query: str) -> list[Found]:
    """Not through `DDGS.text`, which reports a bot check as no results, and swaps an unknown engine for all others."""
    from ddgs.engines import ENGINES

    if name not in ENGINES["text"]:
        raise Unreadable("is not offered by this version of ddgs")
    try:
        results = ENGINES["text"][name](timeout=SCRAPE_SECONDS).search(query)
    except Exception as error:  # Its own, or its parser's. Their text may hold the query.
        raise Unreadable(f"failed with {type(error).__name__}") from error
    if results is None:
        raise Unreadable("refused, probably as a check for bots")
    return [Found(result.title, result.href, result.body) for result in results if result.href][:RESULTS]


def tavily(key: str, base_url: str | None = None) -> Engine:
    async def search(query: str) -> list[Found]:
        from tavily import AsyncTavilyClient

        try:
            async with AsyncTavilyClient(key, api_base_url=base_url) as client:
                answer = await client.search(query, max_results=RESULTS, timeout=SEARCH_SECONDS)
            return [Found(result["title"], result["url"], result["content"]) for result in answer["results"]]
        except Exception as error:  # Its errors have no common base, and their text may hold the key.
            raise Unreadable(type(error).__name__) from error

    return search


def keyless_names(settings: Settings) -> list[str]:
    return settings.search_engines.replace(",", " ").split()


def engine_for(settings: Settings) -> Engine:
    key = settings.tavily_api_key
    return tavily(key.get_secret_value(), settings.tavily_api_url) if key else keyless(keyless_names(settings))


class WebSearch:
    name = "search"
    description = "Searches the web and summarises the top pages: news, weather, prices, scores, opening hours."
    parameter = "query"

    def __init__(self, memory: Memory, fetcher: Fetcher, engine: Engine) -> None:
        self._memory = memory
        self._fetcher = fetcher
        self._engine = engine

    async def run(self, argument: str, context: ToolContext) -> Result:
        try:
            results = (await self._engine(argument[:400]))[:PAGES_READ]
        except Unreadable as error:
            raise Unreadable(f"the search gave nothing ({error})") from error
        if not results:
            return Result("The search found nothing.")
        summaries = await asyncio.gather(*(self._summary(found, argument, context) for found in results))
        observation = "\n".join(
            f"{line(found.title, 100)} ({line(found.url, 100)}): {summary}"
            for found, summary in zip(results, summaries, strict=True)
        )
        said = dict.fromkeys(sentence for summary in summaries for sentence in sentences(summary))
        statements = [sentence for sentence in said if not sentence.endswith("?")]
        best = await asyncio.to_thread(closest, self._memory, statements, argument, 2)
        return Result(observation, [line(sentence, FINDING_CHARACTERS) for sentence in best])

    async def _summary(self, found: Found, query: str, context: ToolContext) -> str:
        """The engine's snippet stands in for a page that is slow, closed to bots or not public."""
        now = asyncio.get_running_loop().time()
        until = now + (context.until - now) * READING_SHARE
        with suppress(TimeoutError, Unreadable):
            async with asyncio.timeout_at(until):
                fetched = await self._fetcher.get(found.url)
                page = await read_page(fetched.data, fetched.mime, fetched.charset)
            if len(page.text) > len(found.snippet):
                return await digest(page, self._memory, context.model, context.trace, until, query)
        return line(found.snippet, 500)
