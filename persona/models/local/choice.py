"""Chooses the best embedded model that this computer can run."""

from dataclasses import dataclass

from persona.models import pinned
from persona.models.local import hardware


@dataclass(frozen=True)
class Tier:
    name: str
    gigabytes: float
    """The least memory that the computer must have."""
    gigaflops: float
    """The least speed at which a question about the owner's life takes under about a minute."""


TIERS = (
    Tier(pinned.CHAT_MODEL, 5, 60),
    Tier(pinned.SMALLER_CHAT_MODEL, 3.7, 60),
    Tier(pinned.QUICKER_CHAT_MODEL, 3.7, 40),  # No smaller: its cache takes what its weights save.
    Tier(pinned.SMALLEST_CHAT_MODEL, 0, 0),
)


def choose() -> tuple[str, str]:
    """A model's name and, if it is not the best one, a note that tells the owner why."""
    best, gigabytes = TIERS[0], hardware.memory_bytes() / 1e9
    if not hardware.runs_llama_cpp():
        tier, cause = TIERS[-1], "has a processor without AVX2"
    else:
        speed = hardware.gigaflops()
        tier = next(tier for tier in TIERS if gigabytes >= tier.gigabytes and speed >= tier.gigaflops)
        cause = f"has only {gigabytes:.1f} GB of memory" if gigabytes < best.gigabytes else "is too slow"
    if tier is best:
        return tier.name, ""
    return tier.name, (
        f"This computer {cause} for {best.name}, so the smaller {tier.name} answers, less well. "
        f'To overrule that, set model = "local:{best.name}".'
    )
