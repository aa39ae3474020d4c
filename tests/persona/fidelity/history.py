"""Made-up histories in which every message carries its day, so that a test can tell where any text came from."""

from datetime import datetime, timedelta

from memory import Account, Said

START = datetime(2025, 1, 1, 12)
TOPICS = ["garden", "concert", "recipe", "bicycle", "painting"]


def add_chat(memory, name, lines, kind="direct"):
    """Each line is (sender, text, time). "Me" is the owner and "Bot" their stand-in."""
    chat = memory.people.open_chat("test", name, name, kind, live=False, peer=Account("test", name, name))
    authors = {"Me": "owner", "Bot": "bot"}
    said = [Said(Account("test", who, who), authors.get(who, "contact"), text, time) for who, text, time in lines]
    memory.write.add_messages(chat, said, style=True)
    return chat


def conversations(friend, days, exchanges=3):
    for day in days:
        for number in range(exchanges):
            time, topic = START + timedelta(days=day, minutes=number), TOPICS[(day + number) % len(TOPICS)]
            yield friend, f"How was the {topic}? {friend}q{day}x{number}z", time
            yield "Me", f"the {topic} was great {friend}a{day}x{number}z", time
            yield "Me", "u should come", time
