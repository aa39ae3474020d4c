"""Runs the `persona` command with Discord on loopback: `python -m tests.fakes.launch DISCORD_URL serve`."""

import sys

from adapters.cli import main
from tests.fakes.discord import point_client_at

if __name__ == "__main__":
    point_client_at(sys.argv.pop(1))
    main()
