"""The result of one check of the installation, the store, a model or a bot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

State = Literal["ok", "off", "note", "problem"]


@dataclass(frozen=True)
class Finding:
    """A problem stops something from working, and a note does not. Both name their remedy."""

    state: State
    topic: str
    text: str


def passed(findings: Sequence[Finding]) -> bool:
    return all(finding.state != "problem" for finding in findings)
