"""The XML that Android's SMS Backup & Restore writes."""

import re
from collections.abc import Iterator

from lxml import etree

from persona.importing.dates import from_epoch
from persona.importing.markup import is_tapback
from persona.importing.source import Source
from persona.importing.values import ME, Found, Message, Skip, Thread, UnreadableFile

NAME = "SMS"

_RECEIVED, _SENT, _FROM = "1", "2", "137"
_CHUNK = 1 << 18
_SHORTEST_NUMBER = 7
_REFERENCES = re.compile(r"(?:&#(?:\d{1,7}|x[0-9a-fA-F]{1,6});)+")
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def recognises(source: Source) -> bool:
    return source.head.lstrip().startswith("<") and bool(re.search(r"<smses[\s>]", source.head[:10_000]))


def read(source: Source) -> Iterator[Found]:
    if "<!ENTITY" in source.head:
        raise UnreadableFile("defines XML entities, which no backup does: make the backup again")
    threads: dict[str, Thread] = {}
    for element in _elements(source):
        yield _message(element, threads)
    _join_spellings(threads)


def _elements(source: Source) -> Iterator[etree._Element]:
    # Pictures lie in attributes, which can exceed the parser's usual limit.
    parser = etree.XMLPullParser(tag=("sms", "mms"), encoding="utf-8", huge_tree=True, resolve_entities=False)
    with source.text() as text:
        held = text.read(100).lstrip()
        while chunk := text.read(_CHUNK):
            ready = (held + chunk).rstrip("&#x;0123456789abcdefABCDEF") or held + chunk
            held = (held + chunk)[len(ready) :]
            parser.feed(_REFERENCES.sub(_mended, ready).encode())
            for _, element in parser.read_events():
                assert isinstance(element, etree._Element)
                yield element
                if (parent := element.getparent()) is not None:
                    parent.remove(element)
    parser.feed(held.encode())
    parser.close()


def _mended(references: re.Match[str]) -> str:
    """The app writes an emoji as its two UTF-16 halves, which XML forbids."""
    codes = (int(code[1:], 16) if code[0] == "x" else int(code) for code in re.findall(r"#(\w+);", references[0]))
    text = "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(f"&#{ord(letter)};" for letter in _NOT_XML.sub("", text))


def _message(element: etree._Element, threads: dict[str, Thread]) -> Found:
    box = element.get("type") if element.tag == "sms" else element.get("msg_box")
    if box not in (_RECEIVED, _SENT):
        return Skip.DRAFT
    parts = [part.get("text") for part in element.iter("part") if part.get("ct") == "text/plain"]
    text = "\n".join(part for part in [element.get("body"), *parts] if part and part != "null")
    if not text:
        return Skip.MEDIA
    if is_tapback(text):
        return Skip.REACTION
    numbers = sorted({_number(address) for address in element.get("address", "").split("~")})
    key = "~".join(numbers)
    name = element.get("contact_name", "null")
    if key not in threads:
        group = len(numbers) > 1
        threads[key] = Thread("sms", key, key, group, other_key=None if group else key, owner_key=ME)
    thread = threads[key]
    thread.name = thread.name if name in ("null", "(Unknown)", "") else name
    senders = (_number(address.get("address", "")) for address in element.iter("addr") if address.get("type") == _FROM)
    sender = ME if box == _SENT else next(senders, "Unknown") if thread.group else thread.name
    stamp = int(element.get("date", ""))
    time = from_epoch(stamp / 1000 if stamp > 1e11 else stamp)
    return Message(thread, sender, text, time, None, ME if box == _SENT else None)


def _number(address: str) -> str:
    return re.sub(r"[\s().-]", "", address) if re.fullmatch(r"[\d\s().+-]+", address) else address or "Unknown"


def _join_spellings(threads: dict[str, Thread]) -> None:
    """One number is often stored both with its country code and without."""
    international = [key for key in threads if key.startswith("+") and "~" not in key]
    for key, thread in threads.items():
        national = key.lstrip("0")
        if key.isdigit() and len(national) >= _SHORTEST_NUMBER:
            full = [
                number for number in international if number.endswith(national) and len(number) - len(national) <= 4
            ]
            if len(full) == 1:
                thread.key = thread.other_key = full[0]
                thread.former_key = threads[full[0]].former_key = key
