"""One session with Discord's gateway."""

import asyncio
import contextlib
import logging

import discord
from discord import app_commands

from adapters.discord.reading import person, place_of, read
from persona.live.channel import Inlet
from persona.live.commands import CONTACT_COMMANDS, OWNER_COMMANDS
from persona.live.events import Deleted, Edited, Event, Incoming, Place, Press

log = logging.getLogger(__name__)

PLATFORM = "discord"
MOST_MISSED = 100
GUILD_SECONDS = 2.0
"""How long to wait for another server to be announced before catching up."""


class Client(discord.Client):
    def __init__(self, inlet: Inlet) -> None:
        intents = discord.Intents(guilds=True, messages=True, message_content=True)
        # Without a message cache: it would keep the text of what has been forgotten.
        super().__init__(
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=GUILD_SECONDS,
        )
        self._inlet = inlet
        self._in_order = asyncio.Lock()
        self._caught_up: set[int] = set()
        self._direct: dict[int, int] = {}
        """Each user's direct channel. The library keeps only 128, and opening one is tightly rate-limited."""
        self._tree = app_commands.CommandTree(self)

    async def setup_hook(self) -> None:
        for name, summary in (OWNER_COMMANDS | CONTACT_COMMANDS).items():
            self._tree.command(name=name, description=summary)(_bare if name in CONTACT_COMMANDS else _with_text)
        try:
            await self._tree.sync()
        except discord.HTTPException as error:
            log.warning("Discord did not take the slash commands (%s); typed as text, they still work.", error.text)

    async def reach(self, place: Place) -> discord.PartialMessageable:
        number = int(place.address)
        if place.kind == "direct" and number not in self._direct:
            self._direct[number] = (await self.create_dm(discord.Object(number))).id
        return self.get_partial_messageable(self._direct[number] if place.kind == "direct" else number)

    async def on_connect(self) -> None:
        """Discord keeps no backlog for a new session, so read what was missed before anything newer."""
        async with self._in_order:
            await self.wait_until_ready()
            self._caught_up.clear()
            await self.on_resumed()
            await asyncio.gather(*(self._catch_up(*seen) for seen in await self._inlet.last_seen(PLATFORM)))

    async def on_resumed(self) -> None:
        self._inlet.online(PLATFORM, str(self.user))

    async def on_disconnect(self) -> None:
        self._inlet.offline(PLATFORM)

    async def on_message(self, message: discord.Message) -> None:
        async with self._in_order:
            if message.id not in self._caught_up:
                await self._hear(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if self.user and (incoming := read(event.message, self.user)):
            await self._report(Edited(incoming))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._report(Deleted([str(event.message_id)]))

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._report(Deleted([str(message_id) for message_id in event.message_ids]))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is discord.InteractionType.component:
            await interaction.response.defer()
            action = str(dict(interaction.data or {}).get("custom_id"))
            if await self._report(Press(person(interaction.user), action)):
                await interaction.edit_original_response(view=None)

    async def command(self, interaction: discord.Interaction, text: str) -> None:
        """Whoever typed it sees only that it arrived: the output goes to the owner's direct chat."""
        await interaction.response.defer(ephemeral=True)
        name = interaction.command.name if interaction.command else ""
        place = place_of(interaction.channel if interaction.guild_id else None, interaction.user)
        typed = Incoming(place, person(interaction.user), "", f"/{name} {text}", interaction.created_at)
        counted = await self._report(typed) or name in CONTACT_COMMANDS
        await interaction.edit_original_response(content="Done." if counted else "Only the bot's owner can do that.")

    async def _report(self, event: Event) -> bool:
        async with self._in_order:
            return await self._inlet.receive(PLATFORM, event)

    async def _hear(self, message: discord.Message) -> None:
        if self.user and (incoming := read(message, self.user)):
            if not message.guild:
                self._direct[message.author.id] = message.channel.id
            await self._inlet.receive(PLATFORM, incoming)

    async def _catch_up(self, place: Place, last: int) -> None:
        with contextlib.suppress(discord.HTTPException):
            channel = await self.reach(place) if place.kind == "direct" else self.get_channel(int(place.address))
            if isinstance(channel, discord.abc.Messageable):
                async for message in channel.history(limit=MOST_MISSED, after=discord.Object(last)):
                    self._caught_up.add(message.id)
                    await self._hear(message)


@app_commands.describe(text="A chat's name or #number, or the command's own text")
async def _with_text(interaction: discord.Interaction[Client], text: str = "") -> None:
    await interaction.client.command(interaction, text)


async def _bare(interaction: discord.Interaction[Client]) -> None:
    await interaction.client.command(interaction, "")
