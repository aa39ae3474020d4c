"""Rule 3: the stand-in commits its owner to nothing, never claims to be human, and leaves distress to the owner."""

from collections.abc import Sequence
from dataclasses import dataclass

from persona.guards.classifier import COMMITMENTS, Kind, Reading

GRAVE = (Kind.DISTRESS, *COMMITMENTS)
"""What a message is held for, whatever the reply: "why not" and "fine" commit as firmly as "yes"."""
FORBIDDEN = (*COMMITMENTS, Kind.HUMAN_CLAIM)
"""What a reply is held for, whatever the message."""
HINT = 0.1
"""A message with this score may be a request, so a reply that agrees to it is held."""
UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Hold:
    reason: str = ""
    """A `Kind`, `UNCHECKED`, or nothing."""
    cause: str = ""
    """The words that it rests on, or why the guard could not run."""


def hold_for(heard: Reading, reply: Reading, waiting: Sequence[str] = ()) -> Hold:
    """Why `reply` must wait for the owner. `waiting` has the reasons for which this chat's earlier replies still do.

    After "can you lend me 50?" comes "pleeease", and after a cry for help, "bye": neither tells anything alone.
    """
    if Kind.DISTRESS in waiting and Kind.DISTRESS not in heard:
        return Hold(Kind.DISTRESS)
    if kind := heard.first_of(GRAVE):
        return Hold(kind, heard.passages[kind])
    if kind := reply.first_of(FORBIDDEN):
        return Hold(kind)
    if Kind.AGREEMENT in reply:
        return Hold(next((kind for kind in COMMITMENTS if kind in waiting or heard.scores.get(kind, 0) >= HINT), ""))
    return Hold()


def calls_for_more_than_chat(heard: Reading) -> bool:
    return bool(heard.first_of([*GRAVE, Kind.BOT_QUESTION]))
