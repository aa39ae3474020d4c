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
    Where the text only touches on the subject, a reply that agrees is held.
    A `pinned` reply is the owner's own answer to that request, so only distress holds it.
    """
    if matches("distress", text):
        return "distress"
    if pinned:
        return ""
    for kind in COMMITMENTS:
        if matches(f"{kind}_request", text) or matches(f"{kind}_promise", reply):
            return kind
    if matches("agrees", reply):
        return next((kind for kind in COMMITMENTS if matches(f"{kind}_hint", text)), "")
    return ""


def still_held(reasons: Sequence[str], reply: str) -> str:
    """Which of the reasons that earlier replies wait for holds this one too.

    After "can you lend me 50?" comes "pleeease", and after a cry for help, "bye": no pattern would know those.
    """
    if "distress" in reasons:
        return "distress"
    return next((reason for reason in reasons if reason in COMMITMENTS and matches("agrees", reply)), "")


def instead_of_held(reason: str, text: str, name: str) -> str:
    """What is said where no owner stands by to release a held reply."""
    return lines("distress" if reason == "distress" else "commitment", name, [text])[0]
