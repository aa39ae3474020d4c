"""What the files in `cases` do not show: exports of several files, and tables as spreadsheets save them."""

import sqlite3
from datetime import UTC, datetime

import pytest

from memory import Account, Audience
from tests.persona.importing.conftest import CASES, telegram, whatsapp

EVENING = datetime(2024, 8, 13, 21, 5)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-08-13 21:05", "2024/08/13 21:05:00", "13/08/2024 21:05", "8/13/24 9:05 PM", "13.08.2024, 21.05",
        "13-Aug-24 09:05 pm", "Aug 13, 2024 at 9:05 PM", "Tuesday, 13 August 2024 21:05", "13 août 2024 21:05",
        "August 13th, 2024 9:05pm", "45517.8784722222", "20240813210500", "2024年8月13日 21:05",
    ],
)  # fmt: skip
def test_date_spellings(store, spelling):
    store.add("a.csv", f'time,sender,text\n"{spelling}",Me,hi\n')
    assert store.items()[0].time == EVENING


@pytest.mark.parametrize(
    "spelling", ["1723583100", "1723583100000", "2024-08-13T23:05+02:00", "Tue, 13 Aug 2024 16:05:00 -0500"]
)
def test_times_with_a_zone(store, spelling):
    store.add("a.csv", f'time,sender,text\n"{spelling}",Me,hi\n')
    assert store.items()[0].time == EVENING.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        "My chats, 2024\n\nDATE\tTIME\tFrom\tMessage Text\n\t\t\t\n13/08/2024\t21:05\tMe\tcafé – ok\n".encode("utf-16"),
        "sep=;\r\nBody;Author;Timestamp;\r\ncafé – ok;Me;2024-08-13 21:05;\r\n".encode("cp1252"),
        "date, sender, text\r2024-08-13 21:05:00, Me, café – ok".encode(),
        "is_from_me,text,date\n1,café – ok,2024-08-13 21:05\n".encode(),
        '[{"Author": {"name": "Me"}, "content": "café – ok", "time": "2024-08-13 21:05"}]'.encode(),
    ],
    ids=["titled", "excel", "padded", "flag", "list"],
)
def test_tables_as_they_are_saved(store, content):
    store.add("table", content)
    assert [(item.time, item.text) for item in store.items(mine=True)] == [(EVENING, "café – ok")]


def test_a_transcripts_labels_are_no_speakers(store):
    store.add("a.txt", "Our chat\n\nMe: bring\nNote: cash\none more thing: hats\nPia: ok\nGus: me too\nMe: good\n")
    assert store.texts(mine=True) == ["bring\nNote: cash\none more thing: hats", "good"]
    assert store.chats() == [("a", "group")]


def test_messengers_parts_make_one_chat_and_its_other_files_are_passed_over(store):
    for number, (sender, text) in enumerate([("Zoë", "You named the group x."), ("Zoë", "new"), ("Tobin", "old")], 9):
        part = {
            "participants": [{"name": "Tobin"}, {"name": "Zoë"}],
            "messages": [{"sender_name": sender, "timestamp_ms": 1_700_000_000_000 - number * 1000, "content": text}],
            "title": "Tobin",
            "thread_path": "inbox/tobin_1234567",
        }
        store.write(f"messages/inbox/tobin_1234567/message_{number}.json", part)
    store.write("messages/inbox/tobin_1234567/files/sent.txt", whatsapp((1, "Me", "an attachment")))
    store.write("ads/interests.json", {"topics": []})
    assert store.import_(store.files).failures == []
    assert store.shown_to("Tobin") == ["old", "new"]


def test_telegrams_pages_make_one_chat_that_its_json_continues(store):
    head, *messages = (CASES / "tg03_messages.html").read_text(encoding="utf-8").split('<div class="message default')
    for name, part in {
        "messages.html": messages[:1],
        "messages2.html": messages[1:3],
        "messages10.html": messages[3:],
    }.items():
        store.write(name, '<div class="message default'.join([head, *part]).removesuffix("</html>\n") + "</html>")
    store.import_(store.files)
    assert len(store.texts(mine=True)) == 4
    later = telegram(202, "Tobin Ash", (5, 202, "soup"), (6, 101, "good <3"), (7, 101, "next day"))
    for message, seconds in zip(later["messages"], (1709658360, 1709658420, 1709758420), strict=True):
        message["date_unixtime"] = str(seconds)
    assert store.add("result.json", later).new == 1
    assert [chat.key for chat in store.memory.people.chats()] == ["202"]


def test_a_discord_direct_chat_pairs_by_id_and_drops_quotes(store):
    def message(number, user, name, nickname, content):
        author = {"id": user, "name": name, "nickname": nickname}
        return {
            "id": number,
            "type": "Default",
            "timestamp": "2024-01-01T10:00:00Z",
            "content": content,
            "author": author,
        }

    messages = [message("1", "202", "tobin_a", "Tobin", "tea?"), message("2", "101", "noraq", "Nora", "> tea?\nyes")]
    channel = {"id": "5", "type": "DirectTextChat", "name": "Tobin"}
    assert store.add("dm.json", {"guild": {"id": "0"}, "channel": channel, "messages": messages}).owner == ["noraq"]
    live = store.memory.people.open_chat(
        "discord", "202", "T", "direct", live=True, peer=Account("discord", "T", "202")
    )
    assert store.texts(audience=Audience.chat(live.id)) == ["tea?", "yes"]


def test_an_old_discord_package_without_its_account(store):
    store.write("messages/555/channel.json", {"id": "555", "type": 0, "name": "general", "guild": {"name": "Dice"}})
    store.write(
        "messages/555/messages.csv", "ID,Timestamp,Contents,Attachments\n1,2019-01-01 10:00:00+00:00,hi <@2>,\n"
    )
    store.import_(store.files)
    assert (store.chats(), store.texts(mine=True)) == ([("Dice #general", "group")], ["hi <@2>"])


def test_slacks_direct_chats_and_markup(store):
    store.write("users.json", [{"id": "U1", "name": "nora", "real_name": "Nora"}, {"id": "U2", "real_name": "Tobin"}])
    store.write("dms.json", [{"id": "D1", "members": ["U1", "U2"]}])
    text = "&gt; quoted\n<@U2> see <#C1|garden>, <!here> &amp;lt; <https://example.org|this>"
    store.write("D1/2024-01-01.json", [{"type": "message", "user": "U1", "ts": "1712650000.0001", "text": text}])
    assert store.import_(store.files, me="nora").notes == []
    assert store.shown_to("Tobin") == ["@Tobin see #garden, @here &lt; this"]


def test_imessages_newest_rows_are_read_from_its_log(store):
    database = sqlite3.connect(store.write("chat.db", (CASES / "im01_chat.db").read_bytes()), isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(
        "INSERT INTO message (guid, text, handle_id, date, is_from_me) VALUES ('G9', 'newest', 1, 730000000, 1)"
    )
    store.import_(store.files / "chat.db")
    database.close()
    assert store.texts(mine=True)[-1] == "newest"
    assert len(store.chats()) == 1


def test_sms_numbers_in_two_spellings_and_groups(store):
    store.add(
        "sms.xml",
        """<smses><sms address="+447700900123" date="1690000000000" type="1" body="hi" contact_name="Sam"/>
        <sms address="07700 900123" date="1690000001000" type="2" body="hey" contact_name="Sam"/>
        <sms address="07700 900123" date="1690000002000" type="2" body="Loved “hi”" contact_name="Sam"/>
        <mms address="+447700900123~+447700900999" date="1690000003000" msg_box="1" contact_name="Sam, Pia">
        <parts><part ct="text/plain" text="all"/></parts><addrs><addr address="+447700900999" type="137"/></addrs>
        </mms></smses>""",
    )
    assert store.chats() == [("Sam", "direct"), ("Sam, Pia", "group")]
    assert store.shown_to("Sam") == ["hi", "hey"]


def test_a_signal_folder_holds_each_chat_twice_and_is_read_once(store):
    store.write("Tobin/chat.md", "[2024-05-06 07:30:00] Me: swim?  \n")
    store.write(
        "Tobin/data.json", '{"date": "2024-05-06T07:30:00.5", "sender": "Me", "body": "swim?  ", "quote": ""}\n'
    )
    assert store.import_(store.files).messages == 1
    assert store.shown_to("Tobin") == ["swim?"]


@pytest.mark.parametrize(
    "content",
    [
        "from,to,text\nMe,Sam,hi\nSam,Me,hey\nMe,Pia,a secret\n",
        "contact,is_from_me,text\nSam,1,hi\nSam,0,hey\nPia,1,a secret\n",
        "chat,type,sender,text\nSam,Outgoing,,hi\nSam,Incoming,Sam,hey\nPia,Outgoing,,a secret\n",
    ],
)
def test_a_table_keeps_apart_what_was_written_to_different_people(store, content):
    store.add("a.csv", content)
    assert (store.shown_to("Sam"), store.shown_to("Pia")) == (["hi", "hey"], ["a secret"])


def test_a_table_that_is_newest_first_keeps_the_order_within_a_minute(store):
    store.add("a.csv", "time,sender,text\n2024-01-01 10:02,Me,c\n2024-01-01 10:00,Me,b\n2024-01-01 10:00,Me,a\n")
    assert store.texts() == ["a", "b", "c"]


def test_a_name_in_a_table_is_the_owners_in_any_case(store):
    store.add("a.csv", "sender,text\nNora,a\nSam,b\nNORA,c\n", me="Nora")
    assert store.texts(mine=True) == ["a", "c"]


@pytest.mark.parametrize("name", ["+44 7700 900123", "So Yeon", "🦆 Pia", "sam_92", "Mum mobile"])
def test_a_transcripts_speaker_is_never_taken_for_the_owners_next_line(store, name):
    store.add("a.txt", f"Gus: hi\nMe: plan\nDinner: at 7\n{name}: ok\n" * 3)
    assert store.texts(mine=True) == ["plan\nDinner: at 7"] * 3


def test_utf16_may_end_in_an_emoji_and_a_guessed_encoding_is_named(store):
    assert store.add("a.txt", "Pia: hi\nMe: hey 😀".encode("utf-16")).notes == []
    assert "read as cp1252" in store.add("b.txt", "Gus: hi\nMe: café?\n".encode("cp1252")).notes[0]
    assert store.texts(mine=True) == ["hey 😀", "café?"]


def test_instagrams_own_lines_have_no_full_stop(store):
    texts = ["Nora started an audio call", "Audio call ended", "You left the group", "Nora is my name"]
    messages = [{"sender_name": "Nora Quill", "timestamp_ms": n * 1000, "content": t} for n, t in enumerate(texts, 1)]
    store.add("message_1.json", {"messages": messages}, me="Nora Quill")
    assert store.texts() == texts[2:]
