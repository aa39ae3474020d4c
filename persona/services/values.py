"""The values of `memory` that services return. Adapters name them from here, as they may not import `memory`."""

from memory import Chat, Item
from memory.forgetting import Erased

__all__ = ["Chat", "Erased", "Item"]
