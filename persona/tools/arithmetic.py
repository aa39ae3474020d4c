"""Finds the sum in a message: "what's 15% of eighty?" holds `15% of 80`."""

import ast
import re

from persona.tools.calculator import CONSTANTS, FUNCTIONS, NotArithmetic, parse

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(_SMALL.split())}
WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
SHARES = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}

_WORD = rf"(?:{'|'.join(WORDS)})\b"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
SPELLED = re.compile(
    rf"\b(?:{_WORD}|(?:a |\d+(?:\.\d+)? ?)(?={_SCALE}){_SCALE})(?:[ -](?:{_WORD}|{_SCALE}(?: and(?= {_WORD}))?))*"
)
N = r"(?<!\d)(\d+(?:\.\d+)?)"
REWRITES = [
    (r"[$£€¥₹]|(?<=\d) (?:dollars|bucks|pounds|quid|euros)\b", ""),
    (r"(?<![\d,(])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])", lambda found: found[0].replace(",", "")),
    (r"^([^(]*\d),(?=\d{1,2}\b)", r"\1."),
    (r" ?\bper ?cent\b", "%"),
    (rf"{N} ?% off(?: of)? {N}", r"\2 * (1 - \1 / 100)"),
    (rf"{N} ?% (?:tip|tax|vat) (?:on|of|for) {N}", r"\1% of \2"),
    (rf"{N} ?(\+|-|plus|minus) ?{N} ?%(?! of)", r"\1 * (1 \2 \3 / 100)"),
    (rf"\b(?<!\d )({'|'.join(SHARES)}) of {N}", lambda found: f"{found[2]} / {SHARES[found[1]]}"),
    (rf"\b(?:double|twice) {N}", r"2 * \1"),
    (rf"\bmultiply {N} (?:by|and|with) {N}", r"\1 * \2"),
    (rf"\b(?:divide|split|share) {N} (?:by|between|among|into) {N}", r"\1 / \2"),
    (rf"{N} split (?:by |between |among )?{N}", r"\1 / \2"),
    (rf"\b(?:add|sum of) {N} (?:and|to) {N}", r"\1 + \2"),
    (rf"\b(?:subtract|take) {N} (?:away )?from {N}", r"\2 - \1"),
    (rf"(?:\bsquare root|\bsqrt|√)(?: of)? ?{N}", r"sqrt(\1)"),
    (rf"\bcube root of {N}", r"cbrt(\1)"),
    (rf"\b(sin|cos|tan)(?:e|ine|gent)?(?: of)? {N} ?(?:degrees|°)", r"\1(radians(\2))"),
    (rf"\b(sin|cos|tan|ln|log|factorial)(?: of)? {N}", r"\1(\2)"),
    (r"\b(\d+) factorial\b", r"factorial(\1)"),
    (r"^(\D*(?:what.?s|what is|calculate) )(\d+)!$", r"\1factorial(\2)"),
    (r" squared\b", "^2"),
    (r" cubed\b", "^3"),
    (r" to the power(?: of)? ", "^"),
    (r"\bplus\b", "+"),
    (r"\bminus\b|\btake away\b|−", "-"),
    (r"\btimes\b|\bmultiplied by\b|(?<=[\d)]) ?[x×] ?(?=[\d(])", " * "),
    (r"\bdivided by\b|(?<=\d) over (?=\d)|÷", " / "),
    (r"\bmod(?:ulo)?\b", " % "),
]
_NAME = "|".join(sorted([*FUNCTIONS, *CONSTANTS], key=len, reverse=True))
RUN = re.compile(rf"(?:\d+(?:\.\d+)?(?:e\d+)?|\.\d+|\b(?:{_NAME})\b|% of\b|[-+*/^%() ]|,(?=[^(]*\)))+")


def with_digits(text: str) -> str:
    """The text in lower case, with numbers that were spelled out written as digits."""
    return SPELLED.sub(_number, re.sub(r"\b(quick|easy|hard|another|this|that) one\b", r"\1", text.lower()))


def _number(found: re.Match[str]) -> str:
    total = group = 0.0
    for word in re.findall(r"[\d.]+|[a-z]+", found[0]):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        elif word not in ("a", "and"):
            group += WORDS[word] if word in WORDS else float(word)
    return f"{total + group:.15g}"


def expression_in(text: str) -> str | None:
    """The message's sum, if that accounts for every number in it: half a sum would give a wrong answer."""
    text = with_digits(text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)  # type: ignore[call-overload]
    runs = [run for run in RUN.findall(text) if re.search(r"\d", run)]
    if len(runs) != 1:
        return None
    expression = " ".join(re.sub(r"^ *- ", "", runs[0]).split()).rstrip(" (")
    try:
        tree = parse(expression)
    except NotArithmetic:
        return None
    return expression if any(isinstance(node, ast.BinOp | ast.Call) for node in ast.walk(tree)) else None
