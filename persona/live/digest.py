"""What was said in the owner's name in the last day."""

from persona.live.desk import Desk
from persona.live.wording import count, transcript

MOST_CHATS = 30
LINES_A_CHAT = 12


def digest(desk: Desk) -> str:
    """Empty if nothing was said and nothing waits."""
    since = desk.clock() - 24 * 3600
    sections = []
    for door in desk.directory.listed():
        said = sorted(desk.read(desk.inbox.exchanged_since(door.id, since)), key=lambda item: item.ref)
        if sent := sum(item.author == "bot" for item in said):
            latest = ", the latest" * (len(said) > LINES_A_CHAT)
            heading = f"{door.chat.label}, {count(sent, 'message')} in your name{latest}:"
            sections.append((sent, f"{heading}\n{transcript(said[-LINES_A_CHAT:])}"))
    parts = [text for _, text in sorted(sections, reverse=True)[:MOST_CHATS]]
    if len(sections) > MOST_CHATS:
        parts.append(f"And {count(len(sections) - MOST_CHATS, 'quieter chat')}: see `persona messages --chat NAME`.")
    if held := len(desk.held.all()):
        parts.append(f"{count(held, 'reply waits', 'replies wait')} for you: /held")
    return "\n\n".join(["The last 24 hours", *parts]) if parts else ""


def send_daily(desk: Desk) -> None:
    now = desk.now()
    if 0 <= desk.settings.digest_hour <= now.hour and desk.jottings.get("digest") != now.date().isoformat():
        text = digest(desk)
        with desk.transaction():
            desk.jottings.set("digest", now.date().isoformat())
            if text:
                heading, _, rest = text.partition("\n")
                desk.report(None, f"{heading}:", quote=rest)
