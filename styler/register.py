"""The share of the owner's words that are stiff, gushing or slangy. Only a model can mend these, so none is applied."""

from collections.abc import Iterator

from styler.lexicon import listed
from styler.text import Message, Seen

_REGISTERS = ("stiff", "gushing", "slangy")


def measure(message: Message) -> Iterator[Seen]:
    marked = listed(*_REGISTERS)
    for word in message.words if message.english else ():
        yield (
            "register",
            next(name for name in _REGISTERS if word.key in listed(name)) if word.key in marked else "plain",
        )
