"""Answers one turn: composes a reply, then sends it or holds it for the owner."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from memory.held import Draft
from persona.check import introduction, reason_to_hold
from persona.check.honesty import still_held
from persona.check.phrases import lines
from persona.errors import PersonaError
from persona.live import holding, why
from persona.live.desk import Desk
from persona.live.notices import notice
from persona.live.pacing import Delivery, deliver, pauses_for, report, typing
from persona.live.turns import Job, download, still_stands
from persona.preprocess import spoken
from persona.turn import Reply, Trace

log = logging.getLogger(__name__)

PRESSING_SECONDS = 1800
"""For how long someone's next messages may still be about what was held."""


class Answer:
    def __init__(self, desk: Desk, job: Job, *, insist: bool) -> None:
        self._desk = desk
        self._job = job
        self._door = job.door
        self._insist = insist
        self._started = time.monotonic()
        self._to_owner = job.door.chat.kind == "owner"
        self._auto = desk.mode(job.door) == "auto"
        self._late = desk.clock() - job.waiting[-1].at > desk.settings.backlog_minutes * 60
        self._sending_ahead: asyncio.Task[Delivery] | None = None
        self._so_far: Reply | None = None

    async def compose(self) -> Reply:
        """Where no approval is needed, the first bubbles go out while the model writes the rest."""
        desk, job, is_free = self._desk, self._job, self._auto and not self._late
        try:
            async with typing(desk, self._door, shown=is_free):
                turn = replace(job.turn, attachments=await download(desk, job))
                return await desk.persona.compose(turn, job.view, self._send_ahead if is_free else None)
        except asyncio.CancelledError:
            if self._sending_ahead:
                self._sending_ahead.cancel()
            raise
        except Exception:
            if not self._so_far:
                raise
            log.exception("A reply broke off, so it goes out as far as it was written.")
            return self._so_far

    async def settle(self, reply: Reply) -> bool:
        """Returns False if the reply went stale before anyone saw it, and the messages still wait."""
        # Composing again would run a route's program again.
        self._insist |= any(step.name == "command" for step in reply.trace.steps)
        begun = await self._sending_ahead if self._sending_ahead else Delivery()
        reply = await asyncio.to_thread(self._second_look, reply)
        reason = reply.held or ("backlog" if self._late else "" if self._auto else "approve")
        is_held, draft = reason and not self._to_owner, self._draft(reply)
        if begun.sent or begun.fault:
            return await self._finish(reply, begun, reason if is_held else "")
        if is_held:
            return await self._hold(reply, reason)
        if not draft.bubbles:
            await asyncio.to_thread(self._desk.inbox.mark, draft.turn, None)
            return True
        delivery = await self._deliver(draft)
        if not delivery.sent and not delivery.fault:
            return False
        await asyncio.to_thread(self._record, draft, reply.perceived, delivery)
        return True

    async def give_up(self, error: BaseException) -> bool:
        """No reply can be made, so the owner gets the message. A contact never sees the error."""
        if not isinstance(error, PersonaError):
            log.error("A reply could not be made.", exc_info=error)
        cause = str(error) if isinstance(error, PersonaError) else "The log of `serve` has the cause."
        if not self._to_owner:
            guarded = await asyncio.to_thread(lambda: reason_to_hold(self._job.turn.text, "") or self._pressed_on(""))
            reason = "distress" if guarded == "distress" else f"I could make no reply. {cause}"
            return await self._hold(Reply([], Trace()), reason)
        await asyncio.to_thread(self._desk.inbox.mark, self._job.refs, None)
        self._desk.tell(self._door.chat.platform, f"I could make no reply. {cause}")
        return True

    async def _send_ahead(self, so_far: Reply) -> None:
        async def send() -> Delivery:
            is_clear = await asyncio.to_thread(self._second_look, so_far) == so_far
            return await self._deliver(self._draft(so_far)) if is_clear else Delivery()

        self._so_far = so_far
        self._sending_ahead = self._sending_ahead or asyncio.create_task(send())

    async def _deliver(self, draft: Draft) -> Delivery:
        spent = time.monotonic() - self._started
        pauses = await asyncio.to_thread(pauses_for, self._desk, self._door, draft.bubbles, spent)
        preface = await asyncio.to_thread(self._introduction)
        return await deliver(self._desk, self._door, draft, pauses, lambda: self._go_on(draft), preface)

    async def _finish(self, reply: Reply, begun: Delivery, reason: str) -> bool:
        """Send or hold the rest of a reply whose first bubbles are out."""
        draft, perceived = self._draft(reply), reply.perceived
        rest = replace(draft, bubbles=draft.bubbles[begun.bubbles :], reply_to="")
        if rest.bubbles and not begun.fault and reason:
            if await asyncio.to_thread(self._put_aside, replace(reply, bubbles=rest.bubbles), reason):
                perceived = ()  # It was stored with the held part.
        elif rest.bubbles and not begun.fault:
            pauses = await asyncio.to_thread(pauses_for, self._desk, self._door, rest.bubbles, 0)
            more = await deliver(self._desk, self._door, rest, pauses, lambda: self._go_on(draft))
            begun = replace(begun, sent=[*begun.sent, *more.sent], fault=more.fault)
        await asyncio.to_thread(self._record, draft, perceived, begun)
        return True

    def _second_look(self, reply: Reply) -> Reply:
        """At what the patterns of `compose` let through, before it goes out unseen."""
        desk, turn = self._desk, self._job.turn
        if reply.held or self._to_owner or not self._auto:
            return reply
        if reason := self._pressed_on(reply.text):
            return replace(reply, held=reason)
        hunch = desk.hunches.about(words := spoken(turn.text, reply.perceived))
        if hunch != "worry" and any(step.name == "route" for step in reply.trace.steps):
            return reply  # The owner's own answer to that request.
        if hunch == "bot_question":
            return replace(reply, bubbles=lines("disclosure", desk.persona.name, [words]))
        return replace(reply, held=hunch)

    def _pressed_on(self, reply: str) -> str:
        """The reason for which an earlier reply to this sender waits, if it covers this one too."""
        desk, job = self._desk, self._job
        lately = set(desk.inbox.from_sender(job.door.id, job.sender, job.waiting[0].at - PRESSING_SECONDS))
        waiting = [held.reason for held in desk.held.in_chat(job.door.id) if lately.intersection(held.draft.turn)]
        return still_held(waiting, reply)

    async def _hold(self, reply: Reply, reason: str) -> bool:
        desk, door = self._desk, self._door
        draft = await asyncio.to_thread(self._put_aside, reply, reason)
        # In the owner's own account a notice would come from the owner, so only replies are ever sent there.
        if draft and not door.via and reason not in ("approve", "backlog"):
            which = "distress" if reason == "distress" else "passed_on"
            text = await asyncio.to_thread(lambda: notice(which, self._job.texts, desk.persona.name))
            said = Draft(door.id, [text], draft.turn, [], {}, draft.reply_to)
            delivery = await deliver(desk, door, said, [0], lambda: True, await asyncio.to_thread(self._introduction))
            await asyncio.to_thread(self._record, said, [], delivery)
        return draft is not None

    def _put_aside(self, reply: Reply, reason: str) -> Draft | None:
        desk, draft = self._desk, self._draft(reply)
        with desk.transaction():
            if not still_stands(desk, self._job, draft.sources, insist=self._insist):
                return None
            draft = self._with_perceived(draft, reply.perceived)
            held_id = desk.held.add(draft, reason)
            desk.inbox.mark(draft.turn, None)
        holding.show(desk, held_id)
        return draft

    def _go_on(self, draft: Draft) -> bool:
        """Marks the turn first, so that after a crash it is reported and not answered twice."""
        with self._desk.transaction():
            stands = still_stands(self._desk, self._job, draft.sources, insist=self._insist)
            if stands:
                self._desk.inbox.mark(draft.turn, "sending")
        return stands

    def _record(self, draft: Draft, perceived: Sequence[str], delivery: Delivery) -> None:
        desk = self._desk
        with desk.transaction():
            desk.inbox.mark(draft.turn, None)
            if delivery.introduced:
                desk.doors.introduce(self._door, self._job.sender)
            holding.remember(desk, self._door, self._with_perceived(draft, perceived), delivery.sent)
        if delivery.fault:
            report(desk, self._door, draft, delivery)

    def _draft(self, reply: Reply) -> Draft:
        job = self._job
        bubbles = [bubble for bubble in reply.bubbles if bubble.strip()]
        return Draft(job.door.id, bubbles, job.refs, reply.sources, why.pack(reply.trace), job.waiting[-1].message_id)

    def _with_perceived(self, draft: Draft, perceived: Sequence[str]) -> Draft:
        add, turn = self._desk.memory.write.add_derived, self._job.turn
        refs = [add("observation", note, draft.turn, turn.sender) for note in perceived]
        return replace(draft, turn=[*draft.turn, *filter(None, refs)])

    def _introduction(self) -> str:
        desk, job = self._desk, self._job
        if self._to_owner or desk.doors.is_introduced(job.door, job.sender):
            return ""
        return introduction(desk.persona.name, job.texts)
