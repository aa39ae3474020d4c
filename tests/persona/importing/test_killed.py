"""An import whose process is killed outright, with no chance to take anything back."""

import subprocess
import sys
from pathlib import Path

import pytest

from memory import Audience
from memory.store.database import damage
from tests.persona.importing.conftest import Store, whatsapp

# Stores 10 messages a batch and 20 a transaction, and waits to be killed after a given number of batches.
IMPORT = """
import sys
from pathlib import Path
from memory import Memory
from memory.ingest import ingester
from persona.importing import import_exports

ingester.BATCH, ingester.MESSAGES_PER_TRANSACTION, ingester.CACHE_KILOBYTES = 10, 20, 1
folder, steps = Path(sys.argv[1]), []

def wait(step, count):
    steps.append(step)
    if steps.count("Storing") == int(sys.argv[2]):
        print("ready", flush=True)
        sys.stdin.read()

import_exports(Memory(folder), folder / "files/long.txt", progress=wait)
"""
LONG = [(minute, "Sam" if minute % 2 else "Me", f"line {minute}") for minute in range(60)]


@pytest.mark.parametrize(("batches", "committed"), [(1, 0), (5, 40)])
def test_the_store_opens_with_nothing_missing_and_the_same_import_completes_it(tmp_path, batches, committed):
    store = Store(tmp_path)
    store.add("earlier.txt", whatsapp((1, "Pia", "any kettles?"), (2, "Me", "three")))
    path = store.write("long.txt", whatsapp(*LONG))
    store.memory.close()

    command = [sys.executable, "-c", IMPORT, str(tmp_path), str(batches)]
    root = Path(__file__).parents[3]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root) as process:
        said = process.stdout.readline()
        process.kill()
        process.wait()
    assert said.strip() == b"ready"

    store = Store(tmp_path)
    assert damage(store.memory.database) == ""
    assert store.shown_to("Pia") == ["any kettles?", "three"]
    assert store.memory.view(Audience.owner()).recall("kettles")[0].item.text == "any kettles?"
    assert store.import_(path).new == len(LONG) - committed
    assert store.shown_to("Sam") == [text for *_, text in LONG]
    store.memory.close()
