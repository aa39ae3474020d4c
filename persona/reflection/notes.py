"""What reflection has drawn from one chat, as it stands while a batch is being read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from memory import Audience, Item, Kind, Memory
from memory.facts import Facts
from persona.reasoning.lexicon import content


@dataclass(eq=False)
class Note:
    """A fact, a summary or an observation, stored or about to be."""

    kind: Kind
    claim: str
    speaker: str
    """Whose word it rests on. Empty for a summary, which names its speakers itself."""
    messages: Sequence[Item]
    rests_on: Sequence["Note"] = ()
    topic: str = ""
    """Identifies a summary or an observation, whose wording may change."""
    ref: int | None = None
    shared: bool = False

    @property
    def gist(self) -> str:
        return self.topic or " ".join(content(self.claim))

    @property
    def predicate(self) -> str:
        """The claim without its speaker's name."""
        return self.claim.removeprefix(self.speaker).removeprefix("'s").strip()

    @property
    def order(self) -> tuple[float, int]:
        return max(message.order for message in self.messages)

    @property
    def text(self) -> str:
        """What a contact said is only ever their claim."""
        hearsay = any(said.sender == self.speaker and said.author != "owner" for said in self.messages)
        return self.claim + attribution(self.speaker) if hearsay else self.claim


def attribution(speaker: str) -> str:
    return f" (says {speaker})"


def merged(*groups: Iterable[Item]) -> list[Item]:
    return sorted({item.ref: item for group in groups for item in group}.values(), key=lambda item: item.order)


@dataclass
class Notebook:
    """Changes gather here, and reach the store together or not at all."""

    store: Facts
    chat: int
    notes: list[Note]
    retired: list[Note] = field(default_factory=list)

    @classmethod
    def open(cls, memory: Memory, chat: int) -> Self:
        """Blocks."""
        store, view = Facts(memory), memory.view(Audience.owner())
        notes = []
        for item in store.drawn_from(chat):
            claim = item.text.removesuffix(attribution(item.sender))
            messages = [source for source in view.sources(item) if source.kind == "message"]
            notes.append(Note(item.kind, claim, item.sender, messages, ref=item.ref, shared=item.chat_id is None))
        return cls(store, chat, notes)

    def facts(self, speaker: str | None = None) -> list[Note]:
        return [note for note in self.notes if note.kind == "fact" and speaker in (None, note.speaker)]

    def refuses(self, note: Note) -> bool:
        """It was drawn once, and then deleted or corrected. Blocks."""
        return self.store.was_deleted(self.chat, note.speaker, note.gist)

    def stored_as(self, note: Note) -> Note | None:
        """The earlier note on the same topic. Blocks."""
        ref = self.store.drawn_as(self.chat, note.speaker, note.gist)
        return next((known for known in self.notes if ref and known.ref == ref), None)

    def add(self, new: Note) -> None:
        """Take a fact in, unless it is known or refused. One that says more takes the place of a vaguer one. Blocks."""
        said = content(new.claim)
        known = [(fact, content(fact.claim)) for fact in self.facts(new.speaker)]
        if any(words[: len(said)] == said for _, words in known) or self.refuses(new):
            return
        for fact, words in known:
            if said[: len(words)] == words and not fact.shared:
                self.retire(fact)
        self.notes.append(new)

    def retire(self, old: Note) -> None:
        self.notes.remove(old)
        self.retired.append(old)

    def commit(self, batch: Sequence[Item]) -> list[int]:
        """Store the changes and mark `batch` as read, unless it was edited, cleared or forgotten meanwhile. Blocks."""
        new = [note for note in self.notes if note.ref is None]
        with self.store.transaction():
            if self.store.still_unreflected(batch) != list(batch):
                return []
            for old in self.retired:
                if old.ref:
                    self.store.retire(old.ref)
            for note in new:
                if all(fact.ref for fact in note.rests_on):
                    sources = [*(message.ref for message in note.messages), *(fact.ref or 0 for fact in note.rests_on)]
                    note.ref = self.store.draw(self.chat, note.kind, note.text, note.gist, sources, note.speaker)
            self.store.mark((item.ref for item in batch), "reflected")
        return [note.ref for note in new if note.ref]
