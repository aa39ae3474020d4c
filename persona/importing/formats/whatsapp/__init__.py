"""WhatsApp's "Export chat", from Android and iOS, in any language."""

from persona.importing.formats.whatsapp.chat import read, recognises

NAME = "WhatsApp"

__all__ = ["NAME", "read", "recognises"]
