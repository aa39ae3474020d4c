"""How much of a question's evidence is among the top 10 messages, beside plain vectors and plain BM25.

python -m tests.benchmarks.recall CORPUS_FOLDER
"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np

from memory import Account, Audience, Said
from persona.encoders import open_memory
from persona.settings import Settings


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def store(memory, name, messages):
    """The first sender is the owner. Returns the chat."""
    chat = memory.people.open_chat("benchmark", name, name, "group", live=False)
    owner = messages[0]["sender"]
    said = [
        Said(
            Account("benchmark", message["sender"]),
            "owner" if message["sender"] == owner else "contact",
            message["text"],
            datetime.fromisoformat(message["time"]),
            message.get("id"),
        )
        for message in messages
    ]
    memory.write.add_messages(chat, said, style=True)
    return chat


def measure(messages, questions, folder):
    memory = open_memory(folder, Settings(), print)
    store(memory, "dialogue", messages)
    memory.index_pending()
    view = memory.view(Audience.owner())
    items = list(view.items())
    vectors = memory.embed([f"{item.sender}: {item.text}" for item in items])

    def by_vectors(question):
        return [items[place] for place in np.argsort(vectors @ -memory.embed([question])[0])[:10]]

    def by_bm25(question):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        return view.get(memory.database.column("SELECT rowid FROM keywords(?) ORDER BY rank LIMIT 10", [match]))

    def by_persona(question):
        return [hit.item for hit in view.recall(question, 10)]

    shares = {
        name: [share(asked, method(asked["question"])) for asked in questions]
        for name, method in {"vectors": by_vectors, "BM25": by_bm25, "Persona": by_persona}.items()
    }
    memory.close()
    return shares


def share(asked, found):
    return len(set(asked["evidence"]) & {item.id for item in found}) / len(set(asked["evidence"]))


def report(name, shares):
    figures = "  ".join(f"{method} {np.mean(values):.3f}" for method, values in shares.items())
    print(f"{name:12} {len(shares['Persona']):4} questions  {figures}", flush=True)


def main(corpus):
    totals = defaultdict(lambda: defaultdict(list))
    for path in sorted((corpus / "dialogues").glob("*.jsonl")):
        with tempfile.TemporaryDirectory() as folder:
            shares = measure(read_lines(path), read_lines(corpus / "questions" / path.name), Path(folder))
        report(path.stem, shares)
        for method, values in shares.items():
            totals[path.stem.partition("-")[0]][method] += values
    for source, shares in totals.items():
        report(source, shares)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
