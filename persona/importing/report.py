"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date


@dataclass
class FormatReport:
    """One row of the table."""

    format: str
    chats: int = 0
    messages: int = 0
    mine: int = 0
    new: int = 0
    """Those that were neither stored before nor forgotten."""
    secrets: int = 0
    first: date | None = None
    last: date | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    """How many entries were left out, by reason."""


@dataclass
class ImportReport:
    formats: list[FormatReport] = field(default_factory=list)
    owner: list[str] = field(default_factory=list)
    """The names that were taken for the owner's."""
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """A sentence for each file that could not be imported beside others that were."""

    @property
    def messages(self) -> int:
        return sum(row.messages for row in self.formats)

    @property
    def mine(self) -> int:
        return sum(row.mine for row in self.formats)

    @property
    def new(self) -> int:
        return sum(row.new for row in self.formats)

    def row(self, format_name: str) -> FormatReport:
        if not any(row.format == format_name for row in self.formats):
            self.formats.append(FormatReport(format_name))
        return next(row for row in self.formats if row.format == format_name)
