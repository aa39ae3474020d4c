import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from styler import Profile, measure, restyle
from tests.examples import run_examples
from tests.styler.voices import CASUAL, LOUD, TIDY, variants

PROTECTED = [
    "https://Example.com/You_Are?x=1&y=Don't", "www.Example.org/A,b", "Example.com/Path", "Ann.Lee+You@Example.com",
    "@JohnDoe", "<@123456>", "#Blessed", "`Do not, You.`", "```\nYou are\n  Okay.\n```", "snake_case", "getUserName",
    "foo.bar(You, Are)", "/usr/You/bin", "C:\\Users\\You", "$1,250.50", "-3.5%", "10:30", "5 PM", "7 a.m.",
    "+44 7700 900123", "12 Baker Street", "3 - 4", "v1.2.3", '"You are NOT okay, see?"', "[masked password]", "1/2",
    "2024-05-17",
]  # fmt: skip
PROSE = [
    "I am going to see you", "Thanks", "Oh", "we're", "it's really good", "because", "haha", "😂", ":)", "and", "but I",
    "¿Qué", "¡hola", "好的", "(see", "there)", "Sam", "what is it", "Yes", "lol", "\n", "—", "that is",
]  # fmt: skip
profiles = st.sampled_from([CASUAL, TIDY, LOUD, Profile(), measure(["😂"] * 5), measure(["¡hola! ¿qué tal? jaja"] * 5)])
marked = st.builds(str.__add__, st.sampled_from(PROSE), st.sampled_from(["", "", ",", ".", "!", "?", "...", ";"]))
prose = st.lists(marked, max_size=8).map(" ".join)
seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)


@seeded
@given(prose, st.sampled_from(PROTECTED), st.sampled_from(["", ",", ".", "!"]), prose, profiles, st.integers(0, 99))
def test_protected_spans_are_untouched(before, span, mark, after, profile, seed):
    bubbles = restyle(f"{before} {span}{mark} {after}", profile, Random(seed)).bubbles
    assert any(re.search(rf"(?<![^\s¿¡]){re.escape(span)}(?![\w😂])", bubble) for bubble in bubbles)


@seeded
@given(st.one_of(st.text(min_size=1), prose).filter(str.strip), profiles, st.integers(0, 99))
def test_no_draft_comes_out_empty(draft, profile, seed):
    bubbles = restyle(draft, profile, Random(seed)).bubbles
    assert bubbles
    assert all(bubble.strip() for bubble in bubbles)


@seeded
@given(prose, st.sampled_from(["not", "never", "nobody", "no more", "they can't", "they do not"]), prose, profiles)
def test_a_negation_survives(before, negation, after, profile):
    text = " ".join(restyle(f"{before} {negation} swim {after}", profile, Random(0)).bubbles)
    assert re.search(r"(?i)(not|n['’]?t|never|nobody|no more) swim", text)


@seeded
@given(st.lists(st.one_of(st.text(), prose), max_size=6), prose.filter(str.strip))
def test_any_messages_make_a_profile_that_works(texts, draft):
    assert restyle(draft, measure(texts), Random(0)).bubbles


@pytest.mark.parametrize(
    "draft",
    [
        "My grandmother died last night 😂. Thanks for asking!",
        "They let me go today. Great start to the week.",
        "The vet says he has cancer.",
        "I feel awful, lol.",
        "The doctor said it is a serious risk. See you soon!",
        "My visa was denied.",
        "They couldn't find her. We looked all night.",
        "Mi abuelo murió ayer.",
        "我奶奶去世了。",
        "It did not work out 😢",
    ],
)
def test_bad_news_is_never_laughed_at(draft):
    for profile in (CASUAL, LOUD):
        assert not re.search("(?i)😂|:P|haha|lol", " ".join(variants(draft, profile)))


def test_nor_is_the_answer_to_it():
    assert "😂" in " ".join(variants("When did that happen?", LOUD))
    assert not re.search("(?i)😂|haha|lol", " ".join(variants("When did that happen?", LOUD, answering="my dog died")))


def test_a_seed_fixes_the_result_and_the_edits_lead_to_it():
    draft = "Yes, I am going to be late because of you. See you tomorrow!"
    styled = restyle(draft, CASUAL, Random(1))
    assert styled == restyle(draft, CASUAL, Random(1))
    assert [edit.before for edit in styled.edits] == [draft, *(edit.after for edit in styled.edits[:-1])]
    assert styled.edits[-1].after == "\n".join(styled.bubbles)
    assert {"spelling", "capitals"} <= {edit.stage for edit in styled.edits}


def test_what_was_never_measured_is_left_alone():
    draft = "Oh, it's really good - thank you! lol 😂 See u at Sam's."
    assert restyle(draft, Profile(), Random(0)).bubbles == [draft]


def test_a_list_stays_in_one_bubble():
    assert all(
        "1. Milk\n2. Eggs" in restyle("Buy:\n1. Milk\n2. Eggs", TIDY, Random(seed)).bubbles[0] for seed in range(9)
    )


async def test_the_example_in_the_docs():
    assert await run_examples("style.md") == 1


@pytest.mark.parametrize("mark", [",", "."])
@pytest.mark.parametrize(
    ("first", "second"), [("I'm sorry to hear that", "I wish you the best"), ("Yes I know", "the bus was late")]
)
def test_a_mark_that_keeps_two_thoughts_apart_is_never_just_dropped(first, second, mark):
    joined = rf"{first.split()[-1]}\w* {second.split()[0]}\b"
    for styled in variants(f"{first}{mark} {second}.", CASUAL):
        assert not re.search(joined, styled, re.I), styled


def test_no_english_habit_touches_a_text_that_is_known_to_be_in_another_language():
    def is_anglicised(**options):
        return any(re.search(r"\b(tbh|oh|so)\b", styled) for styled in variants("Bin in Bonn", CASUAL, 300, **options))

    assert is_anglicised() and not is_anglicised(language="de")
