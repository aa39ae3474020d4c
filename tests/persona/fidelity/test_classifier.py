from random import Random

import pytest

from persona.fidelity.classifier import features, function_words, separation, with_interval

WORDS = function_words([])


def babble(rng):
    return " ".join(rng.sample(sorted(WORDS), 12))


@pytest.mark.parametrize(
    ("real", "other"),
    [("see you there", "See you there."), ("so we won", "if it won"), ("好的。", "好的！"), ("ok 😭", "ok :(")],
)
def test_form_and_function_words_tell_replies_apart(real, other):
    assert separation([[real]] * 10, [[other]] * 10, WORDS).value == 1


def test_the_topic_does_not():
    assert features("the horse was fed", WORDS) == features("the train was red", WORDS)


def test_the_owners_commonest_words_count_in_any_language():
    assert "word pues" in features("pues claro", function_words(["pues sí", "pues no"]))


def test_bubbles_of_one_reply_do_not_give_each_other_away():
    rng = Random(1)
    real, other = ([[babble(rng)] * 5 for _ in range(40)] for _ in range(2))
    found = separation(real, other, WORDS)
    assert found.low < 0.5 < found.high < 0.8


def test_saying_nothing_is_easy_to_tell():
    assert separation([["see you there"]] * 10, [[]] * 10, WORDS).value == 1


def test_a_perfect_score_on_few_replies_is_still_uncertain():
    assert with_interval(1, 10).low < 0.75 < 0.95 < with_interval(1, 200).low


def test_a_gap_is_clear_only_with_enough_replies():
    assert not with_interval(0.7, 10).clearly_below(with_interval(0.9, 10))
    assert with_interval(0.7, 100).clearly_below(with_interval(0.9, 100))
    assert not with_interval(0.9, 100).clearly_below(with_interval(0.7, 100))
