"""Turns a turn's pictures, voice notes and links into short text."""

from persona.media.notes import own_words, unseen
from persona.media.preprocessor import MAX_ATTACHMENT_BYTES, Preprocessor

__all__ = ["MAX_ATTACHMENT_BYTES", "Preprocessor", "own_words", "unseen"]
