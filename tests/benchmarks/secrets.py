"""How often ordinary messages are masked: `python -m tests.benchmarks.secrets CORPUS_FOLDER [--show]`.

Every masked message is counted as a false alarm, though a few hold real secrets. The baseline masks each run of six
or more digits, and the word after "password".
"""

import gzip
import json
import re
import sys
import time
from pathlib import Path

from memory.text.secrets import mask

BASELINE = re.compile(r"\d{6,}|(?i:password)\W+\w+")
SETS = {"personal chats": ["authors/*.jsonl", "dialogues/*.jsonl"], "programmers' chat": ["*.jsonl.gz"]}


def texts(folder, patterns):
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def main(folder, show):
    for name, patterns in SETS.items():
        messages = list(texts(folder, patterns))
        start = time.process_time()
        masked = list(map(mask, messages, ["", *messages]))
        seconds = time.process_time() - start
        changed = [(before, after) for before, after in zip(messages, masked, strict=True) if before != after]
        baseline = sum(bool(BASELINE.search(text)) for text in messages)
        print(
            f"{name}: {len(changed)} of {len(messages):,} masked (baseline {baseline}), "
            f"{seconds / len(messages) * 1e6:.1f} µs a message"
        )
        for before, after in changed if show else ():
            at = max(0, after.find("[masked") - 45)
            print(f"    {before[at : at + 90]!r}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--show" in sys.argv)
