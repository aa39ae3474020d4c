from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from persona.tools.arithmetic import expression_in
from persona.tools.calculator import NotArithmetic, calculate


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("17 * 23", "391"), ("2^10", "1024"), ("0.1 + 0.2", "0.3"), ("10 / 4", "2.5"), ("-2 ** 2", "-4"),
        ("sqrt(2)", "1.414214"), ("sin(pi)", "0"), ("log(8, 2)", "3"), ("15% of 80", "12"), ("17 % 5", "2"),
        ("comb(52, 5)", "2598960"), ("6 × 07", "42"), ("2 ** -2", "0.25"), ("10 ** 40", "1e+40"), ("1.05 * 100", "105"),
        ("99999999999 * 99999999999", "9999999999800000000001"), ("math.floor(2.7)", "2"), ("log(1000)", "3"),
        ("50% - 10", "-9.5"), ("200 * 5%", "10"),
    ],
)  # fmt: skip
def test_answers(expression, answer):
    assert calculate(expression) == f"{expression} = {answer}"


@pytest.mark.parametrize(
    "expression",
    ["9**9**9", "4000000**2000000", "factorial(10**9)", "comb(10**200, 10**100)", "round(5, -10**9)", "exp(9999)",
     "pow(2, 10**12)", "1e999", "0.5 ** -99999", "(10**200) * (10**200)"],
)  # fmt: skip
def test_what_would_be_huge_is_refused(expression):
    assert calculate(expression) == f"{expression} is too big to work out."


@pytest.mark.parametrize("expression", ["1 / 0", "sqrt(-1)", "(-8) ** 0.5"])
def test_what_has_no_answer(expression):
    assert calculate(expression) == f"{expression} has no answer."


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "().__class__", "'a' * 9", "[1] * 9", "1 << 99", "x", "sqrt()", "1j", "1+" * 999, ""],
)
def test_anything_else_is_not_arithmetic(expression):
    with pytest.raises(NotArithmetic):
        calculate(expression)


@settings(deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*"0129.+-*/^%(), e", "**", "factorial(", "round(", "min(", "pi", "times", "half of"])))
def test_no_text_raises_anything_else(parts):
    with suppress(NotArithmetic):
        assert calculate(expression_in("".join(parts)) or "".join(parts))


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("what's twenty-one times two hundred and five?", "4305"), ("whats 1,250 + 3,000.50", "4250.5"),
        ("how much is 30% off £80", "56"), ("what's 80 plus 10%", "88"), ("subtract 7 from 20", "13"),
        ("2.5k divided by 4", "625"), ("was ist 2,5 * 4", "10"), ("cube root of 27?", "3"), ("what's 5!", "120"),
        ("sine of 30 degrees", "0.5"), ("quick one - what's 6x7 (no cheating)", "42"), ("what is max(1,200)", "200"),
        ("what's half of 10 + 4", "9"), ("what's two thirds of 90", None), ("what's 3 pizzas at 12 + 5 each", None),
        ("split 10 + 20 between 3", None), ("see you at 7", None), ("multiply 2 by 3 + 4", "10"),
    ],
)  # fmt: skip
def test_the_sum_in_a_message(message, answer):
    expression = expression_in(message)
    assert (expression and calculate(expression).rpartition(" = ")[2]) == answer
