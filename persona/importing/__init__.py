"""Reads chat exports into the memory."""

from persona.importing.importer import FormatReport, ImportReport, import_exports

__all__ = ["FormatReport", "ImportReport", "import_exports"]
