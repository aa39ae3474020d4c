"""The steps of `persona setup`, in order."""

from adapters.setup import bots, lookups, model, tone
from adapters.setup.talk import Talk
from memory import Audience
from persona import Persona


def guide(persona: Persona, talk: Talk, *, demo: bool) -> None:
    """Each step saves as it ends. Where nobody can be asked, each only checks what is set."""
    option = " --demo" if demo else ""
    talk.explain("welcome", can_ask=talk.can_ask, home=persona.home)
    model.set_up(persona, talk)
    tone.set_up(persona, talk)
    lookups.set_up(persona, talk)
    connected = {platform: bots.set_up(platform, persona, talk) for platform in bots.PLATFORMS}
    bots.show_code(connected, persona, talk, f"persona serve{option}")
    talk.heading("Next")
    talk.explain(
        "next",
        option=option,
        imported=persona.memory.view(Audience.owner()).size,
        serving=any(bot.link for bot in connected.values()),
        problems=talk.problems,
    )
