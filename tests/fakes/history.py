"""Small histories for tests, and an embedder that needs no model."""

import re
import zlib
from datetime import datetime, timedelta
from uuid import uuid4

import numpy as np

from memory import Account, Audience, Said

OWNER = "Ada"
START = datetime(2024, 3, 4, 12)


def add_chat(memory, name, lines, *, kind="direct", live=False, key=None, start=START, step=60, public=False):
    """Lines are `Sender: text`, `step` seconds apart. Chats with one `key` are with one account."""
    key = key or name
    chat = memory.people.open_chat("telegram", key, name, kind, live=live, peer=Account("telegram", name, key))
    said = []
    for number, line in enumerate(lines):
        sender, _, text = line.partition(": ")
        author = {OWNER: "owner", "bot": "bot"}.get(sender, "contact")
        said.append(Said(Account("telegram", sender), author, text, start + timedelta(seconds=number * step)))
    memory.write.add_messages(chat, said, public=public, style=kind != "owner")
    return chat


def add_exchange(memory, chat, turn, reply, sources=()):
    """Returns the refs of the turn and of the bot's reply."""

    def said(sender, author, text):
        return [Said(Account("telegram", sender), author, text, datetime.now(), uuid4().hex)]

    heard = memory.write.add_messages(chat, said(chat.name, "contact", turn))
    return heard + memory.write.add_reply(chat, said(OWNER, "bot", reply), heard, sources)


def everything(memory):
    return list(memory.view(Audience.owner()).items())


def find(memory, words):
    return next(item for item in everything(memory) if words in item.text)


def texts(found):
    """Of items or of hits."""
    return [getattr(one, "item", one).text for one in found]


def files_holding(folder, wanted):
    """Read by another process: closing a file here would drop this one's SQLite locks on it."""
    import subprocess
    import sys

    script = (
        "import pathlib, sys; wanted = bytes.fromhex(sys.argv[2]).lower(); "
        "paths = pathlib.Path(sys.argv[1]).rglob('*'); "
        "print(*(p.name for p in paths if p.is_file() and wanted in p.read_bytes().lower()))"
    )
    wanted = wanted.encode() if isinstance(wanted, str) else wanted
    return subprocess.check_output([sys.executable, "-S", "-c", script, folder, wanted.hex()], text=True).split()


class WordEncoders:
    """A text's vector is the sum of its words' random ones. "Puppy" means "dog", which no keyword search knows."""

    def __init__(self, name="words", size=64):
        self.name = name
        self.size = size
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        words = [re.findall(r"\w+", text.lower().replace("puppy", "dog")) or [""] for text in texts]
        sums = np.array([sum(map(self._vector, some)) for some in words], np.float32)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def _vector(self, word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=self.size)

    def is_english(self, passages):
        return True

    def embedder(self, english):
        return self

    def reranker(self, english):
        return None
