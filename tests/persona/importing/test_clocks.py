"""Whatever clock a later export has, it adds only what is new, and nothing that was forgotten."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory import Account, Said

LONDON = ZoneInfo("Europe/London")
TOPICS = ["garden", "boiler", "concert", "train", "kitten", "recipe", "exam"]


def talk(count=60):
    """From January to July. Some messages are too short to tell by themselves."""
    for number in range(count):
        time = datetime(2024, 1, 13, 9, tzinfo=UTC) + timedelta(days=3 * number, seconds=431 * number)
        text = "ok" if number % 4 == 3 else f"about the {TOPICS[number % 7]}, part {number}"
        yield time, "Cleo" if number % 2 else "Sam", text


def android(zone, messages):
    return "".join(f"{time.astimezone(zone):%d/%m/%Y, %H:%M} - {who}: {text}\n" for time, who, text in messages)


def iphone(zone, messages):
    return "".join(f"[{time.astimezone(zone):%d/%m/%Y, %H:%M:%S}] {who}: {text}\n" for time, who, text in messages)


def table(zone, messages):
    rows = (f'{time.astimezone(zone):%Y-%m-%dT%H:%M:%S},{who},"{text}"\n' for time, who, text in messages)
    return "time,sender,text\n" + "".join(rows)


def zoned_table(zone, messages):
    rows = (f'{time.astimezone(zone).isoformat()},{who},"{text}"\n' for time, who, text in messages)
    return "time,sender,text\n" + "".join(rows)


CLOCKS = [
    (android, android, "Europe/Paris"),
    (android, android, "Asia/Tokyo"),
    (android, android, "America/New_York"),
    (android, android, "Atlantic/Reykjavik"),
    (android, android, "Australia/Lord_Howe"),
    (android, iphone, "Europe/London"),
    (iphone, android, "Asia/Kathmandu"),
    (android, table, "Europe/Paris"),
    (android, zoned_table, "Europe/London"),
    (zoned_table, android, "Pacific/Honolulu"),
]


@pytest.mark.parametrize(("first", "second", "zone"), CLOCKS)
@pytest.mark.parametrize("forgotten", ["kitten", "ok", None])
def test_only_the_new_messages_are_added(store, first, second, zone, forgotten):
    store.add("first", first(LONDON, talk()), me="Sam")
    memory = store.memory
    memory.forget(memory.matching(forgotten)) if forgotten else memory.forget(chats=[1])
    kept = store.texts()
    assert store.add("second", second(ZoneInfo(zone), talk()), me="Sam").new == 0
    assert store.add("third", second(ZoneInfo(zone), talk(62)), me="Sam").new == 2
    assert store.add("fourth", first(LONDON, talk(62)), me="Sam").new == 0
    assert store.texts() == kept + [text for *_, text in talk(62)][60:]
    assert len(store.chats()) == 1


def test_a_forgotten_message_stays_out_of_an_export_that_cannot_be_joined(store):
    store.add("first", android(LONDON, talk(3)), me="Sam")
    store.memory.forget(store.memory.matching("concert"))
    store.add("undated.txt", "".join(f"{who}: {text}\n" for _, who, text in talk(8)), me="Sam")
    assert "concert" not in " ".join(store.texts())


def test_what_was_forgotten_in_a_live_chat_stays_out_of_an_export_from_far_away(store):
    time, who, text = list(talk(2))[1]
    chat = store.memory.people.open_chat("telegram", "business:7", who, "direct", live=True)
    store.memory.forget(store.memory.write.add_messages(chat, [Said(Account("telegram", who), "contact", text, time)]))
    assert store.add("later", table(ZoneInfo("Asia/Tokyo"), talk(4)), me="Sam").new == 3


def test_the_same_words_on_another_day_are_a_new_message(store):
    days = [datetime(2024, 5, day, 8, tzinfo=UTC) for day in range(13, 21)]
    daily = [
        (day + timedelta(minutes=n), who, "coffee is ready") for day in days for n, who in enumerate(["Cleo", "Sam"])
    ]
    store.add("first", android(UTC, [*talk(4), *daily[:8]]), me="Sam")
    assert store.add("second", android(UTC, [*talk(4), *daily]), me="Sam").new == 8


@pytest.mark.parametrize(("first", "second", "zone"), CLOCKS[1:2] + CLOCKS[5:7])
@pytest.mark.parametrize("forgotten", ["kitten", None])
def test_what_format_1_forgot_stays_out_too(store, first, second, zone, forgotten):
    store.add("first", first(LONDON, talk()), me="Sam")
    memory = store.memory
    memory.forget(memory.matching(forgotten)) if forgotten else memory.forget(chats=[1])
    memory.database.execute("UPDATE forgotten SET words = NULL, time = NULL, at = NULL")
    assert store.add("second", second(ZoneInfo(zone), talk()), me="Sam").new == 0


def test_a_short_forgotten_message_stays_out_of_an_export_that_shares_only_it(store):
    last, then = datetime(2024, 8, 20, tzinfo=UTC), timedelta(minutes=5)
    store.add("first", android(UTC, [*talk(4), (last, "Cleo", "im pregnant")]), me="Sam")
    store.memory.forget(store.memory.matching("pregnant"))
    later = [(last, "Cleo", "im pregnant"), (last + then, "Sam", "what a week")]
    assert store.add("second", android(UTC, later), me="Sam").new == 1


def test_forgetting_one_chat_takes_no_line_from_anothers(store):
    talk = "{0}: {1}\nSam: what time works\n{0}: {2}\nSam: see you tomorrow then\n"
    store.add("cleo.txt", talk.format("Cleo", "fancy a swim", "early is best"), me="Sam")
    store.memory.forget(chats=[1])
    assert store.add("bea.txt", talk.format("Bea", "the van is free", "after lunch"), me="Sam").new == 4
