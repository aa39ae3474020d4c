"""CSV with a column for the sender and one for the text."""

from collections.abc import Iterator

from persona.importing import columns
from persona.importing.source import Source
from persona.importing.tables import find_table
from persona.importing.values import Found

NAME = "CSV"


def recognises(source: Source) -> bool:
    return find_table(source, columns.roles) is not None


def read(source: Source) -> Iterator[Found]:
    table = find_table(source, columns.roles)
    assert table
    roles = columns.roles(table.columns).items()
    return columns.messages(
        source, lambda: ((number, {role: row.get(name) for role, name in roles}) for number, row in table.rows())
    )
