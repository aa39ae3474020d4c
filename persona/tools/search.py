"""The `search` tool: a web search, with the top pages read and summarised."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from memory import Memory
from persona.preprocess.fetching import Fetcher
from persona.preprocess.notes import Unreadable, line
from persona.preprocess.pages import closest, digest, read_page, sentences
from persona.settings import Settings
from persona.tools.tool import FINDING_CHARACTERS, Errand, Result

RESULTS = 5
PAGES_READ = 3
SEARCH_SECONDS = 10
READING_SHARE = 0.5
"""Of the time left. The rest is for the steps that follow."""


@dataclass(frozen=True)
class Found:
    title: str
    url: str
    snippet: str


Engine = Callable[[str], Awaitable[Sequence[Found]]]


async def duckduckgo(query: str) -> list[Found]:
    def search() -> list[Found]:
        from ddgs import DDGS

        # Left to itself, ddgs sends the query to several other engines too.
        results = DDGS(timeout=SEARCH_SECONDS).text(query, max_results=RESULTS, backend="duckduckgo")
        return [Found(result["title"], result["href"], result["body"]) for result in results]

    return await asyncio.to_thread(search)


def tavily(key: str, base_url: str | None = None) -> Engine:
    async def search(query: str) -> list[Found]:
        from tavily import AsyncTavilyClient

        async with AsyncTavilyClient(key, api_base_url=base_url) as client:
            answer = await client.search(query, max_results=RESULTS, timeout=SEARCH_SECONDS)
        return [Found(result["title"], result["url"], result["content"]) for result in answer["results"]]

    return search


def engine_for(settings: Settings) -> Engine:
    key = settings.tavily_api_key
    return tavily(key.get_secret_value(), settings.tavily_api_url) if key else duckduckgo


class Search:
    name = "search"
    description = "Searches the web and summarises the top pages: news, weather, prices, scores, opening hours."
    parameter = "query"

    def __init__(self, memory: Memory, fetcher: Fetcher, engine: Engine) -> None:
        self._memory = memory
        self._fetcher = fetcher
        self._engine = engine

    async def run(self, argument: str, errand: Errand) -> Result:
        try:
            results = (await self._engine(argument[:400]))[:PAGES_READ]
        except Exception as error:  # Neither library's errors have a common base, and their text may hold the key.
            raise Unreadable(f"the search gave nothing ({type(error).__name__})") from error
        if not results:
            return Result("The search found nothing.")
        summaries = await asyncio.gather(*(self._summary(found, argument, errand) for found in results))
        observation = "\n".join(
            f"{line(found.title, 100)} ({line(found.url, 100)}): {summary}"
            for found, summary in zip(results, summaries, strict=True)
        )
        said = dict.fromkeys(sentence for summary in summaries for sentence in sentences(summary))
        statements = [sentence for sentence in said if not sentence.endswith("?")]
        best = await asyncio.to_thread(closest, self._memory, statements, argument, 2)
        return Result(observation, [line(sentence, FINDING_CHARACTERS) for sentence in best])

    async def _summary(self, found: Found, query: str, errand: Errand) -> str:
        """The engine's snippet stands in for a page that is slow, closed to bots or not public."""
        now = asyncio.get_running_loop().time()
        until = now + (errand.until - now) * READING_SHARE
        with suppress(TimeoutError, Unreadable):
            async with asyncio.timeout_at(until):
                fetched = await self._fetcher.get(found.url)
                page = await read_page(fetched.data, fetched.mime, fetched.charset)
            if len(page.text) > len(found.snippet):
                return await digest(page, self._memory, errand.model, errand.trace, until, query)
        return line(found.snippet, 500)
