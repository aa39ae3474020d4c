"""Text on its way to a server and back."""

import re
from collections.abc import Sequence
from dataclasses import replace

from persona.models.protocols import Completion, Message

_PIECE = re.compile(r" ?[A-Za-z]{1,3}| ?[!-/:-@\[-`{-~]|[\x00-\x7f]")
_TAG = r"(?:think|thinking|thought)"
# Some templates open the block in the prompt, and the token limit may leave it open.
_THINKING = re.compile(rf"\A(?:(?!<{_TAG}>).)*?</{_TAG}>|<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL)
_MOST_CHARACTERS_A_TOKEN = 6


def estimate_tokens(text: str) -> int:
    """More than common tokenizers count: three letters, or one digit or sign, a token, and more outside ASCII."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return len(_PIECE.findall(text)) + further_bytes * 5 // 4


def in_turns(messages: Sequence[Message], *, system_role: bool = True) -> list[Message]:
    """The order that every chat template takes: one system message at most, then user and assistant by turns."""
    ordered = sorted((message for message in messages if message.text.strip()), key=lambda m: m.role != "system")
    turns: list[Message] = []
    for message in ordered:
        role = "user" if message.role == "system" and not system_role else message.role
        text = message.text.encode(errors="replace").decode()  # Half an emoji cannot be sent as UTF-8.
        if turns and turns[-1].role == role:
            turns[-1] = replace(turns[-1], text=f"{turns[-1].text}\n\n{text}")
        else:
            turns.append(Message(role, text))
    first = 1 if turns and turns[0].role == "system" else 0
    if len(turns) == first or turns[first].role != "user":
        turns.insert(first, Message("user", "…"))
    return turns


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text)


def within_limits(completion: Completion, stop: Sequence[str], max_tokens: int) -> Completion:
    """The answer up to its first stop word, and no longer than was asked for.

    Stop words are not sent: some models refuse them, and others would stop while still thinking. An answer runs long
    when the model was given room to think, or the server ignores the limit.
    """
    text = completion.text.lstrip()
    end = min((text.find(word) for word in stop if word and word in text), default=None)
    if end is not None:
        text, completion = text[:end], replace(completion, cut_off=False)
    if len(text) > (most := max_tokens * _MOST_CHARACTERS_A_TOKEN):
        text, completion = text[:most], replace(completion, cut_off=True)
    return replace(completion, text=text.rstrip())
