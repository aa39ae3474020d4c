"""Turns a turn's pictures, voice notes and links into short text."""

from persona.preprocess.notes import own_words, unseen
from persona.preprocess.senses import MAX_ATTACHMENT_BYTES, Senses

__all__ = ["MAX_ATTACHMENT_BYTES", "Senses", "own_words", "unseen"]
