"""The interactive chat."""

import asyncio
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout

from adapters.console.commands import COMMANDS, Commands
from adapters.console.screen import Screen
from persona import PersonaError
from persona.text.printing import printable
from persona.turn import Reply

BETWEEN_BUBBLES_SECONDS = 0.5


async def converse(commands: Commands, screen: Screen, speaker: str) -> None:
    """Runs until Ctrl-C, Ctrl-D or `/quit`. A reply that fails does not end it."""
    session: PromptSession[str] = PromptSession(
        [("bold ansigreen", f"{printable(speaker)} › ")],
        completer=WordCompleter(list(COMMANDS), meta_dict=COMMANDS, sentence=True),
        complete_while_typing=False,
    )
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            reading = asyncio.create_task(commands.dialogue.read_ahead())
            try:
                with patch_stdout(raw=True):
                    line = (await session.prompt_async()).strip()
            finally:
                reading.cancel()
            try:
                if line:
                    await _answer(line, commands, screen)
            except PersonaError as error:
                screen.note(str(error), style="red")


async def _answer(line: str, commands: Commands, screen: Screen) -> None:
    shown: list[str] = []

    def show(bubble: str) -> None:
        shown.append(bubble)
        screen.bubble(bubble)

    with screen.typing():
        result = await commands.handle(line, show)
    if not isinstance(result, Reply):
        screen.console.print(result)
        return
    for number, bubble in enumerate(result.bubbles[len(shown) :]):
        if number:
            with screen.typing():
                await asyncio.sleep(BETWEEN_BUBBLES_SECONDS)
        screen.bubble(bubble)
    if result.held:
        screen.note(f"A bot would hold the real reply for approval ({result.held}); /why shows it.")
