"""Forgetting: what would go, and then its erasure from the memory, the card and the style profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memory import Audience, Item
from memory.forgetting import Erased
from memory.text.folding import Phrase, fold
from persona.card import says_any, sentences_of_card, strike_from_card
from persona.errors import PersonaError
from persona.persona import Persona

_OWN_SETTINGS = ("config.toml", "routes*.toml", "style*.toml")


@dataclass(frozen=True)
class Forgetting:
    """What the owner has asked to forget. Everything here blocks."""

    persona: Persona
    refs: Sequence[int]
    chat: int | None = None
    """Without a phrase, all of it goes. With one, only what is in it."""
    phrase: str = ""

    @classmethod
    def of(
        cls, persona: Persona, refs: Sequence[int] = (), chat: str | None = None, phrase: str | None = None
    ) -> "Forgetting":
        view = persona.memory.view(Audience.owner())
        if unknown := set(refs) - {item.ref for item in view.get(refs)}:
            raise PersonaError(f"Nothing has the ref {min(unknown)}: `persona messages` and `facts` list the refs.")
        chosen = set(refs) if phrase is None else set(persona.memory.matching(phrase))
        if chat is None:
            return cls(persona, sorted(chosen), None, phrase or "")
        found = persona.memory.people.find_chat(chat)
        if fold(found.name).startswith(f"{fold(chat)} "):
            raise PersonaError(f"{chat!r} is only part of a name: to erase from {found.label}, give its #number.")
        inside = {item.ref for item in view.items(chat=found.id)}
        return cls(persona, sorted(inside if phrase is None else inside & chosen), found.id, phrase or "")

    @property
    def whole_chats(self) -> list[int]:
        return [self.chat] if self.chat and not self.phrase else []

    def items(self) -> list[Item]:
        """With all that was drawn from them."""
        memory = self.persona.memory
        return memory.view(Audience.owner()).get(memory.with_dependants(self.refs))

    def others(self, items: Sequence[Item]) -> list[str]:
        """What goes with `items`, in words for the owner."""
        home, public = self.persona.home, [item for item in items if item.scope == "public"]
        card = sentences_of_card(home, says_any(public)) if public else []
        card += sentences_of_card(home, self._is_in, len(self.phrase.split())) if self.phrase else []
        mentions = self.persona.memory.mentions(self.phrase, self.chat) if self.phrase else []
        return mentions + [f"in your card, {sentence!r}" for sentence in dict.fromkeys(card)]

    def carry_out(self) -> Erased:
        if self.phrase:
            strike_from_card(self.persona.home, self._is_in, len(self.phrase.split()))
        erased = self.persona.memory.forget(self.refs, self.whole_chats, self.phrase, self.chat)
        self.persona.styles.rebuild()
        return erased

    def left_inside_words(self) -> int:
        """How many things have the phrase inside a longer word, where it does not match without a `*`."""
        memory, anywhere = self.persona.memory, "*" + self.phrase.removeprefix("*")
        return len(memory.matching(anywhere)) + len(memory.mentions(anywhere))

    def settings_holding_phrase(self) -> list[Path]:
        """Settings are the owner's alone to change, as a cut could break them or change what they do."""
        paths = sorted(path for pattern in _OWN_SETTINGS for path in self.persona.home.glob(pattern))
        return [path for path in paths if self._is_in(path.read_text("utf-8", "replace"))]

    def _is_in(self, text: str) -> bool:
        """The card and the settings belong to no one chat."""
        return bool(self.phrase) and not self.chat and Phrase(self.phrase).is_in(text)
