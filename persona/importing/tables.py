"""Reads CSV as spreadsheets save it: with any separator, titles above the header, and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from persona.importing.source import Source
from persona.importing.values import UnreadableFile

_TITLE_LINES = 30
_CHAT_LINE = re.compile(r"\W{0,2}\d.{5,30}\d[:.]\d\d.{0,12}(?:\]|\s-)\s.+: ")


@dataclass(frozen=True)
class Table:
    source: Source
    line: int
    separator: str
    padded: bool
    columns: tuple[str, ...]
    """In lower case, without spaces or punctuation."""

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """With their line numbers."""
        ends: list[str] = [""]

        def lines() -> Iterator[str]:
            for ends[0] in islice(self.source.lines(), self.line + 1, None):
                yield ends[0]

        reader = csv.reader(lines(), delimiter=self.separator, skipinitialspace=self.padded, strict=True)
        try:
            for cells in reader:
                number = reader.line_num + self.line + 1
                if not any(map(str.strip, cells)) or self._is_header(cells):
                    continue
                if any(cells[len(self.columns) :]):
                    raise UnreadableFile(
                        f"has more cells than columns on line {number}: put that text in double quotes"
                    )
                if len(cells) < len(self.columns) and not ends[0].endswith("\n"):
                    raise UnreadableFile(f"is cut short on line {number}: export or copy it again")
                yield number, dict(zip(self.columns, cells, strict=False))
        except csv.Error as error:
            if "expected after" not in str(error):
                raise
            number = reader.line_num + self.line + 1
            raise UnreadableFile(
                f"has a stray quote on line {number}: quote that text, and double its quotes"
            ) from error

    def _is_header(self, cells: list[str]) -> bool:
        return _plain(cells[0]) == self.columns[0] and _names(cells) == self.columns


def find_table(source: Source, wanted: Callable[[tuple[str, ...]], object]) -> Table | None:
    """The table under the first line whose column names are `wanted`."""
    for number, line in enumerate(source.head[:20_000].split("\n")[:_TITLE_LINES]):
        if _CHAT_LINE.match(line):
            break
        for separator in ",;\t|":
            if separator in line and "\0" not in line and not line.startswith(("{", "[")):
                columns = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                if wanted(columns):
                    return Table(source, number, separator, f"{separator} " in line, columns)
    return None


def _names(cells: list[str]) -> tuple[str, ...]:
    return tuple(map(_plain, cells))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"\(.*\)", "", name)).casefold()
