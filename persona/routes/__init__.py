"""The owner's routes: a message that means a certain task gets that task's actions."""

from persona.routes.actions import Part, Routed
from persona.routes.route import Action, Route
from persona.routes.router import Match, Router

__all__ = ["Action", "Match", "Part", "Route", "Routed", "Router"]
