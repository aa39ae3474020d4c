"""One input for each kind of fault that fuzzing found in the reading of dates."""

from datetime import datetime

import pytest

from memory.text.dates import dated_phrases, period_in


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("next frıday", datetime(2024, 7, 10)),
        ("SİX days ago", datetime(2024, 7, 10)),
        ("yesterday", datetime.min),
        ("tomorrow", datetime.max),
    ],
)
def test_a_phrase_that_gives_no_date_stays_as_it_is(text, written):
    assert dated_phrases(text, written) == text
    assert period_in(text, written) is None
