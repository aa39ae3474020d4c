"""The `wikipedia` tool: the first hit's summary."""

import asyncio
import json
import re
from collections import Counter, deque
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import urlencode

from memory import Audience, Memory
from persona.language import language_of
from persona.preprocess.fetching import Fetcher
from persona.preprocess.notes import Unreadable, line
from persona.preprocess.pages import closest, sentences
from persona.tools.tool import FINDING_CHARACTERS, Errand, Result

SEARCH = {
    "action": "query", "generator": "search", "gsrlimit": 3, "prop": "extracts|pageprops", "ppprop": "disambiguation",
    "exintro": 1, "explaintext": 1, "format": "json", "formatversion": 2,
}  # fmt: skip
SUMMARY_CHARACTERS = 1500
MESSAGES_READ = 2000
MESSAGES_A_GUESS = 25
LEAST_SHARE = 0.15


class Wikipedia:
    name = "wikipedia"
    description = "Gives the summary of a Wikipedia article: people, places, history, science."
    parameter = "topic"

    def __init__(self, memory: Memory, fetcher: Fetcher, languages: str = "") -> None:
        self._memory = memory
        self._fetcher = fetcher
        if codes := languages.replace(",", " ").split():
            self.languages = codes

    @cached_property
    def languages(self) -> Sequence[str]:
        """Those that the owner writes in, the commonest first, and then English."""
        recent = deque(self._memory.view(Audience.owner()).items("message", mine=True), MESSAGES_READ)
        texts = [item.text for item in recent]
        batches = [texts[start : start + MESSAGES_A_GUESS] for start in range(0, len(texts), MESSAGES_A_GUESS)]
        counts = Counter(filter(None, map(language_of, batches)))
        written = [code for code, count in counts.most_common(3) if count >= LEAST_SHARE * len(batches)]
        return list(dict.fromkeys([*written, "en"]))

    async def run(self, argument: str, errand: Errand) -> Result:
        failure = None
        for language in await asyncio.to_thread(self._languages_for, errand.question):
            try:
                title, summary = await self._first_hit(language, argument)
            except Unreadable as error:
                failure = error
                continue
            if summary:
                findings = await asyncio.to_thread(self._findings, summary, errand.question)
                return Result(f"{line(title, 100)}: {line(summary, SUMMARY_CHARACTERS)}", findings)
        if failure:
            raise failure
        return Result("Wikipedia has no article on that.")

    def _languages_for(self, question: str) -> list[str]:
        asked_in = language_of([question]) if len(self.languages) > 1 else None
        return sorted(self.languages, key=lambda language: language != asked_in)

    async def _first_hit(self, language: str, topic: str) -> tuple[str, str]:
        query = urlencode({**SEARCH, "gsrsearch": topic[:300]})
        fetched = await self._fetcher.get(f"https://{language}.wikipedia.org/w/api.php?{query}")
        try:
            pages = json.loads(fetched.data).get("query", {}).get("pages", [])
            for page in sorted(pages, key=lambda page: page["index"]):
                if page.get("extract") and "disambiguation" not in page.get("pageprops", {}):
                    return str(page["title"]), str(page["extract"])
        except (ValueError, AttributeError, KeyError, TypeError) as error:
            raise Unreadable("Wikipedia's answer made no sense") from error
        return "", ""

    def _findings(self, summary: str, question: str) -> list[str]:
        """The opening sentence, and the other one that bears most on the question."""
        # Brackets hold pronunciations and other spellings, but also the dates of a life.
        summary = re.sub(r" ?\((?:[^()]|\([^()]*\))*\)", _dates_only, summary[:4000])
        first, *rest = sentences(summary) or [summary]
        return [line(sentence, FINDING_CHARACTERS) for sentence in (first, *closest(self._memory, rest, question, 1))]


def _dates_only(bracket: re.Match[str]) -> str:
    last = bracket[0].strip()[1:-1].rpartition(";")[2].strip()
    return f" ({last})" if re.search(r"\d{3}", last) else ""
