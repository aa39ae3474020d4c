"""The steps of `persona setup`, in order."""

from adapters.setup import bots, lookups, model, tone
from adapters.setup.saving import save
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
    if any(bot.link for bot in connected.values()):
        _choose_name(persona, talk)
    bots.show_code(connected, persona, talk, f"persona serve{option}")
    talk.heading("Next")
    talk.explain(
        "next",
        option=option,
        imported=persona.memory.view(Audience.owner()).size,
        serving=any(bot.link for bot in connected.values()),
        problems=talk.problems,
    )


def _choose_name(persona: Persona, talk: Talk) -> None:
    """A name from one chat may be a pseudonym, so strangers are told it only if the owner says so."""
    known = persona.memory.owner_name(Audience.owner())
    if talk.can_ask and known and not persona.name_for(Audience.public()):
        talk.heading("Your name")
        if name := talk.ask(f"What may everyone be told that you are called, such as {known!r}? Enter gives no name"):
            save(persona, talk, name=name)
