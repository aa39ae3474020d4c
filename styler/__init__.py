"""Measures how one person texts, and rewrites a draft in that way. Pure and synchronous."""

from styler.comparing import Comparison, compare
from styler.measuring import measure
from styler.pace import Sent
from styler.profile import Profile
from styler.restyling import Edit, Styled, restyle

__all__ = ["Comparison", "Edit", "Profile", "Sent", "Styled", "compare", "measure", "restyle"]
