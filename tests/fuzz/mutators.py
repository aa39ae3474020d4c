"""Changes to an input that mostly leave its container sound, so that it gets past the library to the project's code."""

import csv
import io
import json
import sqlite3
import tomllib
import zipfile
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from random import Random
from typing import Any

import atheris
import tomlkit

Mutator = Callable[[bytes, Random], bytes]

_SIGNS = [*"\0\n\r\t \xa0\u200e\u200d\u2028\u0301\ufe0f²٣İıſßK密😂\"'`<>[](){}:;,./\\-@#%*^", "", "9" * 20, "00", ".."]
_VALUES = [None, True, 0, -1, 1.5, 2**63, 10**17, -(10**11), 10**30, 1e308, float("nan"), "", " ", [], {}, [[]], [{}]]
_VALUES += ["\ud83d", "\0", "a\nb", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "0001-01-02", "1e18"]


def raw(data: bytes, rng: Random) -> bytes:
    return atheris.Mutate(data or b" ", len(data) + 64)


def text(data: bytes, rng: Random) -> bytes:
    """Long repeats find the patterns that backtrack."""
    old, throw = data.decode(errors="ignore"), rng.random()
    start = rng.randint(0, len(old))
    if throw < 0.01:
        new = old[start : start + rng.randint(1, 8)] * rng.choice([30, 300, 5000])
    elif throw < 0.3:
        new = rng.choice(_SIGNS)
    else:
        changed = raw(data, rng)
        return changed if throw < 0.35 else changed.decode(errors="ignore").encode()
    return (old[:start] + new + old[start + rng.randint(0, 1) :]).encode()


def _places(value: Any) -> list[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *_places(value[key])]]


def _changed(value: Any, rng: Random) -> Any:
    if isinstance(value, str) and rng.random() < 0.6:
        return text(value.encode(errors="ignore"), rng).decode(errors="ignore")
    if isinstance(value, bytes) and rng.random() < 0.8:
        return raw(value, rng)
    return deepcopy(rng.choice([*_VALUES, [value], {"name": value}, str(value)]))


def _structured(load: Callable[[str], Any], dump: Callable[[Any], str]) -> Mutator:
    def mutate(data: bytes, rng: Random) -> bytes:
        try:
            root = load(data.decode("utf-8-sig"))
            (holder, key), (other, other_key) = rng.choices(_places(root), k=2)
            if (throw := rng.random()) < 0.1:
                return text(data, rng)
            if throw < 0.2:
                del holder[key]
            elif throw < 0.3 and isinstance(holder, list):
                holder.append(deepcopy(holder[key]))
            elif throw < 0.4:
                holder[other_key if isinstance(holder, dict) and throw < 0.35 else key] = deepcopy(other[other_key])
            else:
                holder[key] = _changed(holder[key], rng)
            return dump(root).encode()
        except Exception:  # It is not, or can no longer be, of this kind.
            return text(data, rng)

    return mutate


def _csv(rows: Any) -> str:
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


document = _structured(json.loads, json.dumps)
lines = _structured(lambda s: list(map(json.loads, s.splitlines())), lambda rows: "\n".join(map(json.dumps, rows)))
toml = _structured(tomllib.loads, tomlkit.dumps)
table = _structured(lambda s: list(csv.reader(io.StringIO(s), csv.Sniffer().sniff(s[:100], ",;"))), _csv)


def by_content(data: bytes, rng: Random) -> bytes:
    if data.startswith(b"PK"):
        return archive(data, rng)
    if data.startswith(b"SQLite"):
        return database(data, rng)
    if data.startswith(b"{") and b"}\n{" in data:
        return lines(data, rng)
    return (document if data.startswith((b"{", b"[")) else text)(data, rng)


def zipped(members: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return out.getvalue()


def archive(data: bytes, rng: Random) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            members = {name: packed.read(name) for name in packed.namelist()}
        name = rng.choice(list(members))
        if rng.random() < 0.15:
            members[text(name.encode(), rng).decode(errors="ignore")] = members.pop(name)
        else:
            members[name] = by_content(members[name], rng)
        return zipped(members)
    except Exception:
        return raw(data, rng)


def damaged(data: bytes, rng: Random) -> bytes:
    """One byte, in place, which keeps every offset right."""
    at = rng.randint(0, len(data))
    return data[:at] + bytes([rng.choice([0, 1, 8, 12, 14, 255, rng.randrange(256)])]) + data[at + 1 :]


def database(data: bytes, rng: Random) -> bytes:
    try:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            db.deserialize(data)
            cells = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE NOT c.pk"
            name, column = rng.choice(db.execute(cells).fetchall())
            row, value = rng.choice(db.execute(f"SELECT rowid, {column} FROM {name}").fetchall())
            if (throw := rng.random()) < 0.1:
                return damaged(data, rng)
            if throw < 0.15:
                new = rng.choice(["date_retracted", "destination_caller_id", "is_system_message", "other"])
                db.execute(f"ALTER TABLE {name} RENAME {column} TO {new}")
            else:
                new = rng.choice([_changed(value, rng), b"\xff", 43])
                db.execute(f"UPDATE {name} SET {column} = ? WHERE rowid = ?", [new, row])
            return db.serialize()
    except Exception:
        return damaged(data, rng)


def either(*mutators: Mutator) -> Mutator:
    return lambda data, rng: rng.choice(mutators)(data, rng)
