"""The check step: what a reply may not say, and what must wait for the owner."""

from persona.check.honesty import disclosure, instead_of_held, introduction, reason_to_hold
from persona.check.phrases import can_read

__all__ = ["can_read", "disclosure", "instead_of_held", "introduction", "reason_to_hold"]
