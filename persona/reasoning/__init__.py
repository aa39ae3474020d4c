"""Small typed tasks for any model. `persona.reflection` is built from them."""

from persona.reasoning.choice_tasks import condition, select
from persona.reasoning.teaching import memorize, remember
from persona.reasoning.text_tasks import abstract, criticize, predict, refine, summarize

__all__ = ["abstract", "condition", "criticize", "memorize", "predict", "refine", "remember", "select", "summarize"]
