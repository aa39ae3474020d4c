"""The steps of `persona setup`, in order."""

from adapters.platforms import platforms
from adapters.setup import bots, lookups, model, tone
from adapters.setup.saving import save
from adapters.setup.talk import Talk
from persona import Persona
from persona.services.audiences import public_name


def guide(persona: Persona, talk: Talk, *, demo: bool) -> None:
    """Each step saves as it ends. Where nobody can be asked, each only checks what is set."""
    option = " --demo" if demo else ""
    talk.explain("welcome", can_ask=talk.can_ask, home=persona.home)
    model.set_up(persona, talk)
    tone.set_up(persona, talk)
    lookups.set_up(persona, talk)
    connected = {platform: bots.set_up(platform, persona, talk) for platform in platforms()}
    if any(bot.link for bot in connected.values()):
        _choose_name(persona, talk)
    bots.show_code(connected, persona, talk, f"persona serve{option}")
    talk.heading("Next")
    talk.explain(
        "next",
        option=option,
        imported=persona.history.view().size,
        serving=any(bot.link for bot in connected.values()),
        problems=talk.problems,
    )


def _choose_name(persona: Persona, talk: Talk) -> None:
    """A name from one chat may be a pseudonym, so strangers are told it only if the owner says so."""
    known = persona.name
    if talk.can_ask and known != "Me" and not public_name(persona):
        talk.heading("Your name")
        if name := talk.ask(f"What may everyone be told that you are called, such as {known!r}? Enter gives no name"):
            save(persona, talk, name=name)
