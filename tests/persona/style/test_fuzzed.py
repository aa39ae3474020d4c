"""Shapes of `style.toml` that can be neither read nor changed."""

import pytest

from persona.errors import PersonaError
from persona.style.overrides import Overrides


@pytest.mark.parametrize(
    "written",
    ["contacts.3 = 5", "contacts = {4 = {emoji = 1}}", "a = " + "[" * 2000, "a." * 200 + "b = 1"],
    ids=["no table", "inline table", "deep value", "deep key"],
)
def test_a_change_that_the_file_cannot_take_leaves_it_as_it_was(tmp_path, written):
    (path := tmp_path / "style.toml").write_text(written)
    with pytest.raises(PersonaError, match=r"style\.toml cannot"):
        Overrides(path).set("commas", "30%", [("contacts", 3)])
    assert path.read_text() == written
