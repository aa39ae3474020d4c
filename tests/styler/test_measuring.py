from random import Random

import pytest

from styler import Profile, Sent, compare, measure
from styler.measuring import pull
from tests.styler.voices import CASUAL, CASUAL_TEXTS, TIDY, TIDY_TEXTS

DAY = 86_400


def test_recent_messages_weigh_more_by_order_and_by_time():
    assert measure(["Old ways"] * 300 + ["new ways"] * 300).rate("capitals.first") < 0.35
    dated = [Sent("Old ways", time=DAY)] * 10 + [Sent("new ways", time=1000 * DAY)] * 10
    assert measure(dated).rate("capitals.first") < 0.1


@pytest.mark.parametrize(
    "pasted",
    [
        "https://Example.com/A.",
        "```\nPrint It, Now.\n```",
        "> She Said So, Twice.",
        '"To Be, Or Not."',
        "total = Sum(A, B);",
        "[masked password]",
        "A Long Paste, Indeed. " * 100,
    ],
)
def test_what_was_pasted_is_not_style(pasted):
    assert measure(["on my way", pasted]) == measure(["on my way"])


def test_other_peoples_messages_give_only_the_pace():
    chat = [Sent("HELLO THERE!", False, 1000), Sent("hi", time=1020), Sent("i am nearly there now", time=1025)]
    profile = measure(chat)
    assert profile.messages == 2
    assert profile.rate("shouting") == 0
    assert (profile.odds("pace.reply"), profile.odds("burst"), profile.odds("pace.typing")) == (
        {"30": 1},
        {"2": 1},
        {"4": 1},
    )
    assert profile.typical_words == 6


def test_bursts_are_unknown_without_times_or_another_side():
    assert not CASUAL.odds("burst")


def test_a_contact_with_few_messages_leans_on_the_overall_profile():
    few, many = (Profile(pull(measure(["see you there"] * count).counts, TIDY.counts)) for count in (2, 200))
    assert few.rate("capitals.first") > 0.8
    assert many.rate("capitals.first") < 0.15


def test_a_longer_bubble_takes_longer_but_not_for_ever():
    short, long, endless = (CASUAL.pause("a" * size, Random(0)) for size in (3, 40, 4000))
    assert 0 < short < long < endless <= 12


def test_compare_gives_the_same_rows_for_any_texts():
    rows = {row.label: row for row in compare(CASUAL_TEXTS, TIDY_TEXTS)}
    assert (rows["Starts with a capital"].first, rows["Starts with a capital"].second) == (0, 1)
    assert rows["Words per message"].first < rows["Words per message"].second
    assert [row.label for row in compare([], ["😂"])] == list(rows)
