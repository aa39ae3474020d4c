"""Discord's REST API, gateway and CDN on loopback. Call `point_client_at(fake.url)` before any client starts."""

import asyncio
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import discord
import yarl
from aiohttp import web

from tests.fakes.platform import FakePlatform, Sent, User

TOKEN = "loopback.discord.token"
BOT = User(4242, "stand_in_bot", bot=True)
GUILD = 77
DM = 10**9
"""A direct channel's id is this plus its user's id."""
MESSAGE_CONTENT_FLAG = 1 << 19


def point_client_at(url, assign=setattr):
    """All three addresses, since the client never asks where the gateway is. `assign` may be `monkeypatch.setattr`."""
    assign(discord.http.Route, "BASE", f"{url}/api/v10")
    assign(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(f"ws{url.removeprefix('http')}/gateway"))
    assign(discord.Asset, "BASE", f"{url}/cdn")
    assign(discord.Client, "before_identify_hook", _identify_at_once)


async def _identify_at_once(*_, **__):
    """The client waits five seconds before each new session."""


def _user(user):
    return {"id": str(user.id), "username": user.name, "discriminator": "0", "avatar": None, "bot": user.bot}


def _json(body, status=200, **headers):
    # The client takes a body for JSON only if its type names no charset.
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers)


class FakeDiscord(FakePlatform):
    platform = "discord"
    token = TOKEN
    limit = 2000

    def __init__(self, groups=(), *, message_content=True):
        super().__init__()
        self.groups = {group.id: group for group in groups}
        self.message_content = message_content
        self.commands = []
        self.responses = []
        """What the bot answered to interactions."""
        self.resumes = 0
        self.sessions = 0
        """How many have begun and had the server announced."""
        self.guild_delay = 0
        """The seconds between READY and GUILD_CREATE."""
        self.archived = set()
        """The ids of threads that GUILD_CREATE leaves out."""
        self.history_faults = {}
        """By channel id, the HTTP statuses that the next requests for its history get."""
        self._open = asyncio.Event()
        self._open.set()
        self._users = {}
        self._messages = {}
        self._pressed = {}
        self._socket = None
        self._session = []

    def say(self, user, text, group=None, *, mention=False, reply_to=None, age=0, forwarded=False, file=None, **more):
        """Returns the message's id. `file` is a name and its bytes; `more` adds raw fields."""
        self._users[user.id] = user
        message = self._message(user, group.id if group else DM + user.id, text, age) | more
        if mention:
            message |= {"content": f"<@{BOT.id}> {text}", "mentions": [_user(BOT)]}
        if file:
            self.files[message["id"]] = file[1]
            url = f"{self.url}/cdn/{message['id']}"
            described = {"id": message["id"], "filename": file[0], "size": len(file[1])}
            message["attachments"] = [described | {"url": url, "proxy_url": url}]
        if reply_to:
            reference = {"message_id": str(reply_to), "channel_id": message["channel_id"]}
            message |= {"type": 19, "message_reference": reference, "referenced_message": self._messages[reply_to]}
        if forwarded:
            reference = {"type": 1, "message_id": "1", "channel_id": "1"}
            message |= {
                "content": "",
                "message_reference": reference,
                "message_snapshots": [{"message": message.copy()}],
            }
        self._messages[int(message["id"])] = message
        self._push("MESSAGE_CREATE", message)
        return int(message["id"])

    def sticker(self, user, name):
        return self.say(user, "", sticker_items=[{"id": "5", "name": name, "format_type": 1}])

    def command(self, user, text, group=None):
        name, _, argument = text.removeprefix("/").partition(" ")
        options = [{"name": "text", "type": 3, "value": argument}] if argument else []
        self._interact(user, group, type=2, data={"id": "9", "name": name, "type": 1, "options": options})

    def edit(self, message_id, text):
        self._push("MESSAGE_UPDATE", self._messages[message_id] | {"content": text})

    def delete(self, message_id):
        message = self._messages.pop(message_id)
        self._push("MESSAGE_DELETE", {key: message[key] for key in ("id", "channel_id", "guild_id") if key in message})

    def press(self, user, sent, label):
        data = {"custom_id": sent.buttons[label], "component_type": 2}
        self._pressed[self._interact(user, None, type=3, data=data, message=self._messages[sent.id])] = sent

    def drop_connection(self):
        socket, self._socket = self._socket, None
        self._call(socket.send_json({"op": 7, "d": None}))

    def end_session(self):
        """Op 9: nothing is replayed. The next session begins after `open_gateway`."""
        socket, self._socket = self._socket, None
        self._open.clear()
        self._call(socket.send_json({"op": 9, "d": False}))

    def open_gateway(self):
        self._loop.call_soon_threadsafe(self._open.set)

    def _interact(self, user, group, **fields):
        self._users[user.id] = user
        number = str(next(self._ids))
        interaction = {"id": number, "application_id": str(BOT.id), "token": number, "version": 1, **fields}
        interaction |= {"attachment_size_limit": 1, "channel": self._channel(group.id if group else DM + user.id)}
        member = {"guild_id": str(GUILD), "member": {"user": _user(user), "roles": [], "flags": 0, "permissions": "0"}}
        self._push("INTERACTION_CREATE", interaction | (member if group else {"user": _user(user)}))
        return number

    def _message(self, user, channel_id, text, age=0):
        moment = datetime.now(UTC) - timedelta(seconds=age)
        return {
            "id": str(discord.utils.time_snowflake(moment) + next(self._ids)),
            "channel_id": str(channel_id), "author": _user(user), "content": text, "type": 0,
            "timestamp": moment.isoformat(), "edited_timestamp": None, "tts": False, "pinned": False,
            "mention_everyone": False, "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
        } | ({"guild_id": str(GUILD)} if channel_id < DM else {})  # fmt: skip

    def _channel(self, channel_id):
        if channel_id > DM:
            user = self._users.get(channel_id - DM, User(channel_id - DM, "unseen"))
            return {"id": str(channel_id), "type": 1, "recipients": [_user(user)]}
        group = self.groups[channel_id]
        channel = {"id": str(group.id), "guild_id": str(GUILD), "type": 0, "name": group.name, "position": 0}
        if not group.parent:
            return channel
        metadata = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
        counts = {"message_count": 0, "member_count": 1, "thread_metadata": metadata}
        return channel | counts | {"type": 12, "parent_id": str(group.parent.id), "owner_id": "1"}

    def _push(self, name, content):
        self._call(self._dispatch(name, content))

    async def _dispatch(self, name, content):
        self._session.append({"op": 0, "s": len(self._session) + 1, "t": name, "d": content})
        if self._socket is not None and not self._socket.closed:
            with suppress(ConnectionError):  # The client has gone, and the server has yet to notice.
                await self._socket.send_json(self._session[-1])

    def _routes(self):
        return [
            web.get("/gateway", self._gateway),
            web.get("/cdn/{handle}", self._file),
            web.route("*", "/api/v10/{path:.*}", self._rest),
        ]

    async def _file(self, request):
        self.downloads.append(request.match_info["handle"])
        return web.Response(body=self.files[request.match_info["handle"]])

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            match json.loads(frame.data):
                case {"op": 1}:
                    await socket.send_json({"op": 11})
                case {"op": 2} if not self.message_content:
                    await socket.close(code=4014)
                case {"op": 2}:
                    await self._open.wait()
                    self._socket, self._session = socket, []
                    await self._greet()
                case {"op": 6, "d": {"seq": seen}}:
                    for missed in self._session[seen:]:
                        await socket.send_json(missed)
                    self._socket = socket
                    self.resumes += 1
                    await self._dispatch("RESUMED", {})
        return socket

    async def _greet(self):
        ready = {"user": _user(BOT), "guilds": [{"id": str(GUILD), "unavailable": True}], "session_id": "session"}
        ready |= {"resume_gateway_url": f"ws{self.url.removeprefix('http')}/gateway"}
        await self._dispatch("READY", ready | {"application": {"id": str(BOT.id), "flags": 0}})
        await asyncio.sleep(self.guild_delay)
        channels = [self._channel(group_id) for group_id in self.groups if group_id not in self.archived]
        await self._dispatch("GUILD_CREATE", {
            "id": str(GUILD), "name": "Friends", "unavailable": False, "owner_id": "1", "member_count": 1,
            "roles": [{"id": str(GUILD), "name": "@everyone", "permissions": "0"}],
            "members": [{"user": _user(BOT), "roles": [], "flags": 0}],
            "channels": [channel for channel in channels if channel["type"] == 0],
            "threads": [channel for channel in channels if channel["type"] != 0],
        })  # fmt: skip
        self.sessions += 1

    async def _rest(self, request):
        path = request.match_info["path"].split("/")
        if path[0] not in ("interactions", "webhooks") and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"message": "401: Unauthorized", "code": 0}, 401)
        body = await request.json() if request.can_read_body else {}
        match request.method, *path:
            case "GET", "users", "@me":
                return _json(_user(BOT))
            case "GET", *_, "applications", "@me":
                return _json({
                    "id": str(BOT.id), "name": BOT.name, "description": "", "icon": None, "bot_public": False,
                    "bot_require_code_grant": False, "owner": _user(User(1, "developer")), "verify_key": "",
                    "flags": MESSAGE_CONTENT_FLAG * self.message_content,
                })  # fmt: skip
            case "PUT", "applications", _, "commands":
                self.commands = [command["name"] for command in body]
                return _json([])
            case "POST", "users", "@me", "channels":
                return _json(self._channel(DM + int(body["recipient_id"])))
            case "GET", "channels", channel_id:
                return _json(self._channel(int(channel_id)))
            case "GET", "channels", channel_id, "messages":
                return self._history(channel_id, request.query)
            case "POST", "channels", channel_id, "typing":
                self.typing.append(int(channel_id) % DM)
                return web.Response(status=204)
            case "POST", "channels", channel_id, "messages":
                return self._send(request, int(channel_id), body)
            case "POST", "interactions", number, _, "callback":
                self.responses.append(body)
                return _json({"interaction": {"id": number, "type": 2}})
            case "PATCH", "webhooks", _, number, "messages", "@original":
                self.responses.append(body)
                if number in self._pressed and body.get("components") == []:
                    self._pressed[number].payload["spent"] = True
                return _json(self._message(BOT, DM + 1, body.get("content") or ""))
        return _json({"message": "404: Not Found", "code": 0}, 404)

    def _history(self, channel_id, query):
        """A page is newest first: those right after `after`, or else the last ones before `before`."""
        if faults := self.history_faults.get(int(channel_id)):
            return _json({"message": "No history", "code": 0}, faults.pop(0))
        after, before, limit = int(query.get("after", 0)), int(query.get("before", 2**64)), int(query.get("limit", 50))
        if limit > 100:
            return _json({"message": "Invalid Form Body", "code": 50035}, 400)
        found = [
            {field: value for field, value in message.items() if field != "guild_id"}
            for number, message in sorted(self._messages.items())
            if message["channel_id"] == channel_id and after < number < before
        ]
        return _json((found[:limit] if "after" in query else found[-limit:])[::-1])

    def _send(self, request, channel_id, body):
        fault = self._next_fault(channel_id % DM)
        if fault == "flood":
            return _json({"retry_after": 0.05}, 429, Via="1.1 loopback")
        if fault == "refuse":
            return _json({"message": "Cannot send messages to this user", "code": 50007}, 403)
        if not 0 < len(body["content"].strip()) <= self.limit:
            return _json({"message": "Invalid Form Body", "code": 50035}, 400)
        message = self._message(BOT, channel_id, body["content"])
        self._messages[int(message["id"])] = message
        buttons = {part["label"]: part["custom_id"] for row in body.get("components", []) for part in row["components"]}
        self.sent.append(Sent(int(message["id"]), channel_id % DM, body["content"], body, buttons))
        if fault == "lose":
            request.transport.close()
        return _json(message)
