"""Input that once made the calculator's patterns backtrack."""

import time

from persona.tools.arithmetic import expression_in


def test_a_long_run_of_digits_is_read_once():
    started = time.process_time()
    assert expression_in("1" * 40_000) is None
    assert time.process_time() - started < 5
