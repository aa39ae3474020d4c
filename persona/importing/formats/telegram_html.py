"""Telegram Desktop's HTML: `messages.html`, `messages2.html` and so on."""

import re
from collections.abc import Iterator
from datetime import datetime

from lxml import etree

from persona.importing.formats.telegram import starts_a_bot
from persona.importing.source import Source
from persona.importing.values import Claim, Found, Message, Skip, Thread, UnreadableFile

NAME = "Telegram"

_TIME = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d:\d\d:\d\d)(?: UTC([+-]\d\d:\d\d))?")
_GROUP_EVENT = re.compile(r"\b(?:created group|group (?:title|photo)|invited|joined group|supergroup)\b")
_LEFT_OUT = {"Saved Messages": Skip.SELF, "Telegram": Skip.SYSTEM, "Replies": Skip.SYSTEM}


def recognises(source: Source) -> bool:
    return source.head.lstrip().startswith("<") and bool(re.search(r'class="(?:history|message default)', source.head))


def read(source: Source) -> Iterator[Found]:
    pages = source.neighbours(r"messages\d*\.html")
    yield from (Claim(page.name) for page in pages)
    thread = Thread("telegram")
    sender, is_first = "Deleted account", True
    for page in pages:
        for block in _blocks(page):
            if _is(block, "page_header"):
                title = _text(block).strip()
                if thread.name not in ("", title):
                    raise UnreadableFile(
                        f"is numbered like {page.name}, which is another chat: give each its own folder"
                    )
                thread.name = title
            elif (body := _child(block, "body")) is None or _is(block, "service"):
                thread.group = thread.group or bool(_GROUP_EVENT.search(_text(block))) or None
                if not block.get("id", "").startswith("message-"):  # Those are the dates between the days.
                    yield Skip.SYSTEM
            else:
                if (name := _child(body, "from_name")) is not None:  # Without one, the last sender goes on.
                    sender = (name.text or "").strip() or "Deleted account"
                thread.members.add(sender)
                found = _message(thread, sender, block.get("id", "").removeprefix("message"), body)
                if is_first and isinstance(found, Message):
                    is_first, thread.skip = False, Skip.BOT if starts_a_bot(found.text) else None
                yield found
    if len(thread.members) > 2 or (len(thread.members) == 2 and thread.name and thread.name not in thread.members):
        thread.group = True
    thread.other = None if thread.group else thread.name
    thread.skip = None if thread.group else _LEFT_OUT.get(thread.name, thread.skip)


def _blocks(page: Source) -> Iterator[etree._Element]:
    """The page's header and its messages, each thrown away once it has been read."""
    parser = etree.HTMLPullParser(tag="div")
    end = ""
    for line in page.lines():
        parser.feed(line)
        end = (end + line.strip())[-20:]
        for _, element in parser.read_events():
            assert isinstance(element, etree._Element)
            if _is(element, "message") or _is(element, "page_header"):
                yield element
                element.clear()
    if not end.endswith("</html>"):
        raise UnreadableFile(f"is cut short in {page.name}: export or copy it again")


def _message(thread: Thread, sender: str, number: str, body: etree._Element) -> Found:
    if _child(body, "forwarded") is not None:
        return Skip.FORWARD
    if (name := _child(body, "from_name")) is not None and "via @" in _text(name):
        return Skip.BOT
    if (text := _child(body, "text")) is None:
        return Skip.MEDIA
    date = _child(body, "date")
    if date is None or not (stamp := _TIME.match(date.get("title", ""))):
        raise UnreadableFile(f"has no time that can be read in message {number[:20]!r}: export the chat as JSON")
    day, month, year, clock, zone = stamp.groups("")
    time = datetime.fromisoformat(f"{year}-{month}-{day}T{clock}{zone}")
    return Message(thread, sender, _text(text).strip(" \n"), time, number or None)


def _is(element: etree._Element, kind: str) -> bool:
    return kind in element.get("class", "").split()


def _child(parent: etree._Element, kind: str) -> etree._Element | None:
    return next((child for child in parent.iterchildren("div") if _is(child, kind)), None)


def _text(element: etree._Element) -> str:
    parts = [element.text or ""]
    for child in element.iterchildren("*"):
        parts += ["\n" if child.tag == "br" else "" if child.tag == "blockquote" else _text(child), child.tail or ""]
    return "".join(parts)
