"""The owner's style: the stored profile, its overrides, diction and mood, and the tone step."""

from persona.style.styles import Styles

__all__ = ["Styles"]
