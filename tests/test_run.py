"""The launcher's choices, which need no installation."""

import runpy
from pathlib import Path

import pytest

RUN = runpy.run_path(str(Path(__file__).parent.parent / "run"))


@pytest.mark.parametrize(
    ("system", "machine", "macos", "newest"),
    [("Linux", "x86_64", 0, "3.14"), ("Darwin", "x86_64", 15, "3.13"), ("Darwin", "arm64", 13, "3.13")],
)
def test_it_looks_for_a_python_that_has_wheels(system, machine, macos, newest):
    assert RUN["usable_versions"](system, machine, macos)[0] == newest


def test_without_such_a_python_it_names_the_versions():
    with pytest.raises(SystemExit, match=r"Python 2\.1 to 2\.2"):
        RUN["make_environment"](["2.2", "2.1"])


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("ERROR: No matching distribution found for onnxruntime==1.32.0", "no build of onnxruntime==1.32.0"),
        ("Retrying after NewConnectionError\nERROR: No matching distribution found for torch", "cannot be reached"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("something new", "message above"),
    ],
)
def test_a_failed_install_names_its_cause(output, cause):
    assert cause in RUN["explain"](output)
