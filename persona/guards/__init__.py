"""The guard reads what comes in and what would go out, and says what must wait for the owner."""

from persona.guards.classifier import COMMITMENTS, Guard, Kind, Reading

__all__ = ["COMMITMENTS", "Guard", "Kind", "Reading"]
