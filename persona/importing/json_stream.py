"""Reads JSON of any size: the lists of messages are streamed, and the little around them is kept."""

import re
from collections.abc import Iterator
from typing import IO, Any

import ijson

from persona.importing.source import Source
from persona.importing.values import UnreadableFile

MAX_DEPTH = 100
MAX_KEPT_VALUES = 3_000_000
Json = dict[str, Any]


class _Utf8:
    """Text in any encoding as the bytes that the parser wants."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()


class Document:
    """`root` fills up as `messages` is read, so fields that follow the messages are there only at the end."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.root: Any = None

    def messages(self, key: str | None = "messages") -> Iterator[tuple[Json, Json]]:
        """Each object in a list called `key`, or with None in the outermost list, after the object that holds it."""
        top: Json = {}
        parents: list[Any] = []
        current: Any = top
        name: str | None = None
        streamed, holder, kept = None, top, 0
        with self._source.text() as text:
            for event, value in ijson.basic_parse(_Utf8(text), use_float=True):
                if event == "map_key":
                    name = value
                    continue
                if event == "end_map" or event == "end_array":
                    done, current = current, parents.pop()
                    if current is streamed and event == "end_map":
                        yield holder, done
                        kept = 0
                    elif done is streamed:
                        streamed = None
                    continue
                opens = event == "start_map" or event == "start_array"
                if opens:
                    value = {} if event == "start_map" else []
                if type(current) is dict:
                    current[name] = value
                elif current is not streamed:
                    current.append(value)
                    kept += 1
                    if kept > MAX_KEPT_VALUES:
                        raise UnreadableFile("holds far more beside its messages than an export does: export it again")
                if opens:
                    if not parents:
                        self.root = value
                    elif len(parents) > MAX_DEPTH:
                        raise UnreadableFile(
                            f"is nested over {MAX_DEPTH} levels deep, which no export is: export it again"
                        )
                    if streamed is None and name == key and event == "start_array" and type(current) is dict:
                        streamed, holder = value, current
                    parents.append(current)
                    current = value


def is_one_object(source: Source) -> bool:
    """It starts as a JSON object does, and not as JSON Lines."""
    head = source.head.lstrip()
    return head.startswith("{") and not re.match(r"\{.*\}[^\S\n]*+\n\s*+\{", head)


def load(source: Source | None) -> Any:
    """A whole small file, such as a list of users. None if there is no such file."""
    if source is None:
        return None
    document = Document(source)
    for _ in document.messages("\0"):
        pass
    return document.root
