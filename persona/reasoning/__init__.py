"""Small typed tasks for any model. Reflection, which makes the memory grow, is built from them."""

from persona.reasoning.choice_tasks import condition, select
from persona.reasoning.summaries import summarize
from persona.reasoning.teaching import memorize, remember
from persona.reasoning.text_tasks import abstract, criticize, predict, refine

__all__ = ["abstract", "condition", "criticize", "memorize", "predict", "refine", "remember", "select", "summarize"]
