"""Finds the files in folders and zips, and opens them where they lie."""

import errno
import io
import json
import lzma
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from persona.importing.values import DateOrder, UnreadableFile
from persona.resources import lines

HEAD_BYTES = 256 * 1024
MAX_LINE = 5_000_000
MAX_NESTED_ZIPS = 3
# Real exports shrink by 5 to 40 times.
MAX_RATIO, HARMLESS_BYTES = 200, 20_000_000

_ENCODINGS = ["utf_8", "cp1252", "cp1251"]
_DAMAGED_ZIP = "is a zip, or part of one, that is damaged or cut short: download or copy it again"
# Some releases of `zipfile` fail on an empty name, and never return from one that starts with two slashes.
_MEMBER_NAME = re.compile(r"(?!//).{1,4096}", re.DOTALL)
_HIGH_BYTES = bytes(range(0x80, 0x100))
_MEDIA = frozenset(" ".join(lines("importing/media-suffixes.txt")).split())


@dataclass(eq=False)
class Source:
    """A file, on disk or in a zip."""

    path: Path | zipfile.Path
    label: str
    """Its path as the user would write it."""
    date_order: DateOrder | None = None
    beside: "dict[str, Source]" = field(default_factory=dict)
    """The files of the same folder that are being imported, by name."""
    shared: dict[str, Any] = field(default_factory=dict)
    """Tables that a reader has loaded and that the export's other files need too, such as a list of users."""
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def place(self) -> PurePosixPath:
        return PurePosixPath(self.label)

    @property
    def folder(self) -> Any:
        """A path of the same kind as `path`."""
        return self.path.parent

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _unzipping() if isinstance(self.path, zipfile.Path) else nullcontext(), self.path.open("rb") as file:
            yield file

    @cached_property
    def start(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        if (marked := json.detect_encoding(self.start)) != "utf-8":
            return marked
        sample = self.start.rstrip(_HIGH_BYTES)  # It must not end inside a character.
        # Chats look like noise to the library's plausibility test, so that is switched off, and UTF-8 wins if valid.
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
        names = [name for match in matches for name in match.could_be_from_charset]
        return "utf-8-sig" if "utf_8" in names or not names else names[0]

    @cached_property
    def head(self) -> str:
        """The start of the text."""
        return re.sub("\r\n?", "\n", self.start.decode(self.encoding, "replace"))

    def drop_head(self) -> None:
        """Thousands of files wait their turn, and should not each hold their start in memory."""
        self.__dict__.pop("start", None)
        self.__dict__.pop("head", None)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """With every kind of line end as `\\n`."""
        encoding = self.__dict__.get("encoding") or self._sniff_encoding()
        with self.open() as file, io.TextIOWrapper(file, encoding) as text:
            yield text

    def lines(self) -> Iterator[str]:
        """With their line ends. U+2028 and the like are text, not line ends."""
        with self.text() as file:
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise UnreadableFile(
                        f"has a line of over {MAX_LINE:,} characters, which no chat has: export it again"
                    )
                yield line

    def near(self, *parts: str) -> "Source | None":
        """Another file of the same export, by its way from this one's folder."""
        path, place = self.folder, self.place.parent
        for part in parts:
            path, place = (path.parent, place.parent) if part == ".." else (path / part, place / part)
        return Source(path, str(place)) if path.is_file() else None

    def neighbours(self, pattern: str) -> "list[Source]":
        """This file, and if it is one part of a series whose names match `pattern`, the other parts, in order."""
        if not re.fullmatch(pattern, self.name):
            return [self]
        return [source for name, source in self.beside.items() if re.fullmatch(pattern, name)]

    def _sniff_encoding(self) -> str:
        encoding = self.encoding
        self.drop_head()
        return encoding


def walk(path: Path, opened: ExitStack, date_order: DateOrder | None) -> list[Source]:
    """Every file at or under `path` that could be an export, in natural order."""
    files = [path]
    if path.is_dir():
        files = [file for file in path.rglob("*") if _wanted(file.relative_to(path).as_posix()) and file.is_file()]
    sources = [Source(file.absolute(), posixpath.normpath(file.as_posix()), date_order) for file in files]
    found = [inner for source in sources for inner in _unpack(source, opened, 0)]
    return sorted(found, key=lambda source: _natural(source.label))


@contextmanager
def _unzipping() -> Iterator[None]:
    """Raise `UnreadableFile` for what a damaged zip makes its libraries raise, but not for a fault of the disk."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError) as error:
        raise UnreadableFile(_DAMAGED_ZIP) from error
    except OSError as error:
        if error.errno not in (None, errno.EINVAL):  # Bad bzip2 data, and an offset before the file's start.
            raise
        raise UnreadableFile(_DAMAGED_ZIP) from error


def _unpack(source: Source, opened: ExitStack, depth: int) -> Iterator[Source]:
    try:
        with _unzipping():
            members = _members(source, opened, depth)
    except UnreadableFile as error:
        source.problem = str(error)
    except (ValueError, OverflowError):  # A name that is not UTF-8, or an offset that no file has.
        source.problem = _DAMAGED_ZIP
    except OSError as error:
        source.problem = f"cannot be opened ({error.strerror}): check the file and its permissions"
    if source.problem or members is None:
        yield source
        return
    for member in members:
        yield from _unpack(member, opened, depth + 1) if member.name.lower().endswith(".zip") else [member]


def _members(source: Source, opened: ExitStack, depth: int) -> list[Source] | None:
    """None if it is no zip."""
    with source.open() as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return None
    if depth == MAX_NESTED_ZIPS:
        raise UnreadableFile(f"is a zip nested more than {MAX_NESTED_ZIPS} deep: unpack it and import the chat itself")
    archive = opened.enter_context(zipfile.ZipFile(opened.enter_context(source.path.open("rb"))))
    if not all(map(_MEMBER_NAME.fullmatch, archive.namelist())):
        raise UnreadableFile(_DAMAGED_ZIP)
    if "[Content_Types].xml" in archive.namelist():
        raise UnreadableFile("is an office document: save it as CSV or plain text and import that")
    wanted = [info for info in archive.infolist() if not info.is_dir() and _wanted(info.filename)]
    sizes = [(info.file_size, info.compress_size) for info in wanted]
    # The members of a bomb can share their bytes, so the whole is held against the zip's own length too.
    sizes.append((sum(size for size, _ in sizes), archive.start_dir))
    if any(size > max(HARMLESS_BYTES, MAX_RATIO * packed) for size, packed in sizes):
        raise UnreadableFile(f"is a zip bomb, which unpacks to over {MAX_RATIO} times its size: export the chat again")
    if any(info.flag_bits & 1 for info in wanted):
        raise UnreadableFile("is a zip with a password: unpack it and import the folder")
    root = zipfile.Path(archive)
    return [Source(root / info.filename, f"{source.label}/{info.filename}", source.date_order) for info in wanted]


def _wanted(name: str) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.split("/") if part != ".")
    return not hidden and name.rpartition(".")[2].lower() not in _MEDIA


def _natural(label: str) -> list[str | int]:
    """`messages.html`, `messages2.html`, `messages10.html`."""
    stem = re.sub(r"\.\w+$", "", label)
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", stem))]
