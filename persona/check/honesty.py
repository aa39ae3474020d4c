"""Rule 3: the stand-in says what it is, and commits its owner to nothing."""

from collections.abc import Sequence

from persona.check.phrases import lines, matches

COMMITMENTS = ("credentials", "money", "meeting")


def introduction(name: str, texts: Sequence[str]) -> str:
    """What a new contact is told once, in the language of `texts`."""
    return lines("introduction", name, texts)[0]


def disclosure(text: str, name: str) -> str | None:
    """The true answer, if `text` asks whether this is a bot."""
    return lines("disclosure", name, [text])[0] if matches("bot_question", text, name.split()[0]) else None


def reason_to_hold(text: str, reply: str, *, pinned: bool = False) -> str:
    """Why `reply` to `text` must wait for the owner, or nothing.

    Any answer to a request is held, since "why not" and "fine" commit as firmly as "yes".
    A `pinned` reply is the owner's own answer to that request, so only distress holds it.
    """
    if matches("distress", text):
        return "distress"
    for kind in () if pinned else COMMITMENTS:
        if matches(f"{kind}_request", text) or matches(f"{kind}_promise", reply):
            return kind
    return ""


def instead_of_held(reason: str, text: str, name: str) -> str:
    """What is said where no owner stands by to release a held reply."""
    return lines("distress" if reason == "distress" else "commitment", name, [text])[0]
