"""Works out what a turn asks, and whether it takes a memory to answer."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from memory import Exchange
from persona.media import own_words
from persona.models.protocols import Model
from persona.reply.briefing import Briefing
from persona.reply.examples import by_example
from persona.reply.rendering import one_line, speakers
from persona.text.phrases import matches, open_questions
from persona.turn import Step, Trace

TASK = "understand"
GRAMMAR = r'root ::= [^\n()]{4,140} "(" ("fact" | "chat" | "world") ")"'
WARINESS = 0.7
"""Added to the log-odds of "fact": taken for chat, a question about the owner's life gets a made-up answer."""
CONTEXT_CHARACTERS = 200
TURN_CHARACTERS = 300
STANDS_ALONE_WORDS = 24


class Needs(StrEnum):
    FACT = "fact"
    CHAT = "chat"
    WORLD = "world"


@dataclass(frozen=True)
class Question:
    text: str
    """In full and in the first person: "whats ur cat called" is "What is my cat called?"."""
    needs: Needs
    asked: str
    """As it was typed."""

    @property
    def takes_a_memory(self) -> bool:
        """Without one it is deflected. A bare "why?" or "what about you?" can be met with a feeling instead."""
        return self.needs == Needs.FACT and not matches("follow_up", self.asked)


async def understand(briefing: Briefing, model: Model, trace: Trace) -> Question | None:
    """None for a turn that asks nothing, or only how things are."""
    text = own_words(briefing.turn.text, briefing.perceived)
    if not (asked := open_questions(text, has_context=bool(briefing.turn.window))):
        return None
    request = replace(
        by_example(TASK, _material(briefing, text, asked[-1])), grammar=GRAMMAR, bias={Needs.FACT.value: WARINESS}
    )
    completion = await model.complete(request)
    trace.tokens += completion.tokens
    if parts := re.match(r"(.+?)\s*\((fact|chat|world)\)", completion.text.strip()):
        is_about_the_owner = parts[2] == Needs.WORLD and matches("about_you", asked[-1])
        question = Question(parts[1], Needs.FACT if is_about_the_owner else Needs(parts[2]), asked[-1])
    else:  # To look for a memory in vain is safer than to make one up.
        question = Question(asked[-1], Needs.FACT, asked[-1])
    trace.steps.append(Step("question", f"{question.text} ({question.needs})"))
    return question


def _material(briefing: Briefing, text: str, asked: str) -> str:
    """The turn up to its last question, after as much of the conversation as a "why?" or a "he" may lean on."""
    turn = briefing.turn
    said = one_line("".join(text.rpartition(asked)[:2]) or text)[-TURN_CHARACTERS:]
    lately = speakers(briefing, [*turn.window[-1:], Exchange(turn.overheard[-2:], [])], owner="Me")
    context = [f"Me: {one_line(turn.quoted)}"] if turn.quoted else [f"{who}: {one_line(i.text)}" for who, i in lately]
    while context[1:] and len("".join(context)) > CONTEXT_CHARACTERS:
        del context[0]
    if len(said.split()) > STANDS_ALONE_WORDS:
        context = []
    return "\n".join([*(line[: 2 * CONTEXT_CHARACTERS] for line in context), f"{one_line(briefing.friend)}: {said}"])
