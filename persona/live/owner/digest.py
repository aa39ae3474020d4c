"""What was said in the owner's name in the last day."""

from persona.live.context import BotContext
from persona.live.formatting import transcript
from persona.text.printing import plural

MOST_CHATS = 30
LINES_A_CHAT = 12


def digest(bot: BotContext) -> str:
    """Empty if nothing was said and nothing waits."""
    since = bot.clock() - 24 * 3600
    sections = []
    for live_chat in bot.directory.listed():
        said = sorted(bot.read(bot.inbox.exchanged_since(live_chat.id, since)), key=lambda item: item.ref)
        if sent := sum(item.author == "bot" for item in said):
            latest = ", the latest" if len(said) > LINES_A_CHAT else ""
            heading = f"{live_chat.chat.label}, {plural(sent, 'message')} in your name{latest}:"
            sections.append((sent, f"{heading}\n{transcript(said[-LINES_A_CHAT:])}"))
    parts = [text for _, text in sorted(sections, reverse=True)[:MOST_CHATS]]
    if len(sections) > MOST_CHATS:
        parts.append(f"And {plural(len(sections) - MOST_CHATS, 'quieter chat')}: see `persona messages --chat NAME`.")
    if held := len(bot.held.all()):
        parts.append(f"{plural(held, 'reply waits', 'replies wait')} for you: /held")
    return "\n\n".join(["The last 24 hours", *parts]) if parts else ""


def send_daily(bot: BotContext) -> None:
    now = bot.now()
    if 0 <= bot.settings.digest_hour <= now.hour and bot.state.get("digest") != now.date().isoformat():
        text = digest(bot)
        with bot.transaction():
            bot.state.set("digest", now.date().isoformat())
            if text:
                heading, _, rest = text.partition("\n")
                bot.report(None, f"{heading}:", quote=rest)
