"""One message's way from a turn to a reply."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

from memory import View
from persona.card import read_card
from persona.check import disclosure, reason_to_hold
from persona.check.faults import trim
from persona.drafting import draft
from persona.models.protocols import Completion, Model
from persona.preprocess import Senses, spoken
from persona.prompt import Briefing, Embed, gather
from persona.routes import Routed, Router
from persona.settings import Settings
from persona.slots import Slots
from persona.style import Styles, tone
from persona.tools import Lookup
from persona.turn import Reply, Step, Trace, Turn
from styler import Profile, restyle

_RECALLING = ThreadPoolExecutor(max(1, min(4, (os.cpu_count() or 1) // 2)), "recall")
"""More recalls at once would finish no sooner, and would starve the event loop."""
_DRAFTING = Slots(3)
"""Keeps the line at the embedded model short, as a page's or a route's deadline runs while it stands there."""


@dataclass(frozen=True)
class Composer:
    home: Path
    name: str
    settings: Settings
    embed: Embed
    model: Model
    styles: Styles
    router: Router
    senses: Senses
    lookup: Lookup
    rng: Random = field(default_factory=Random)

    async def compose(self, turn: Turn, view: View) -> Reply:
        """Stores nothing, and reads the memory only through `view`."""
        trace = Trace()
        with trace.timing("profile"):
            profile = await asyncio.to_thread(self.styles.for_view, view)
        with trace.timing("route"):
            asks_if_bot = await asyncio.to_thread(disclosure, turn.text, self.name)
            routed = not asks_if_bot and await self.router.answer(turn, view, self.model, trace)
        if routed:
            return self._routed(routed, turn, profile, trace)
        with trace.timing("preprocess"):
            perceived = await self.senses.perceive(turn, view, self.model, trace)
        words = spoken(turn.text, perceived)
        if truth := asks_if_bot if words == turn.text else await asyncio.to_thread(disclosure, words, self.name):
            trace.steps.append(Step("check", "asked whether this is a bot, which code answers"))
            return Reply([truth], trace, reason_to_hold(words, ""), perceived)
        with trace.timing("look up"):
            findings = await self.lookup.look_up(turn, self.model, trace)
        with trace.timing("recall"):
            known = Briefing(self.name, read_card(self.home), tone.hint(profile), turn, perceived, findings)
            recall = partial(gather, known, view, self.embed, profile, self.model, self.settings)
            briefing = await asyncio.get_running_loop().run_in_executor(_RECALLING, recall)
        with trace.timing("model"):
            async with _DRAFTING.one() if self.model.embedded else nullcontext():
                text = await draft(briefing, profile, self.model, self.rng, trace)
        with trace.timing("style"):
            bubbles = self._styled(text, turn, profile, trace)
        sources = sorted({item.ref for item in briefing.shown() if item.ref})
        return Reply(bubbles, trace, await asyncio.to_thread(reason_to_hold, words, text), perceived, sources)

    def _routed(self, routed: Routed, turn: Turn, profile: Profile, trace: Trace) -> Reply:
        bubbles, written = [], []
        for part in routed.parts:
            if part.styled:
                written.append(trim(Completion(part.text), [self.name], [], []).text or "...")
            bubbles += self._styled(written[-1], turn, profile, trace) if part.styled else [part.text]
        return Reply(bubbles, trace, reason_to_hold(turn.text, "\n".join(written), pinned=not written))

    def _styled(self, text: str, turn: Turn, profile: Profile, trace: Trace) -> list[str]:
        styled = restyle(text, profile, self.rng, answering=turn.text)
        trace.steps += [Step(f"style: {edit.stage}", f"{edit.before!r} → {edit.after!r}") for edit in styled.edits]
        return list(styled.bubbles)
