"""Answers one turn: composes a reply, then sends it or holds it for the owner."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from memory.facts import Facts
from memory.held import Draft
from memory.outbox import Unsent
from memory.secrets import mask
from persona.errors import GuardError, PersonaError
from persona.guards import Kind, Reading
from persona.guards.holding import UNCHECKED, Hold, hold_for
from persona.guards.notices import notice
from persona.live import holding, why
from persona.live.desk import Desk
from persona.live.pacing import Delivery, deliver, pauses_for, report, typing
from persona.live.turns import Job, download, still_stands
from persona.turn import Reply, Trace

log = logging.getLogger(__name__)


class Answer:
    def __init__(self, desk: Desk, job: Job, *, insist: bool) -> None:
        self._desk = desk
        self._job = job
        self._door = job.door
        self._insist = insist
        self._started = time.monotonic()
        self._to_owner = job.door.chat.kind == "owner"
        self._waits_for = _reason_to_ask(desk, job)
        self._sending_ahead: asyncio.Task[Delivery] | None = None
        self._so_far: Reply | None = None

    async def compose(self) -> Reply:
        """Where no approval is needed, the first bubbles go out while the model writes the rest."""
        desk, job, is_free = self._desk, self._job, not self._waits_for
        try:
            async with typing(desk, self._door, shown=is_free):
                turn = replace(job.turn, attachments=await download(desk, job))
                reply = await desk.persona.compose(turn, job.view, self._send_ahead if is_free else None)
            if reply.held == UNCHECKED:
                raise GuardError(reply.cause)
            return reply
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
        reason = reply.held or self._waits_for
        is_held = reason and not self._to_owner
        draft = self._draft(replace(reply, bubbles=[reply.truth]) if reply.truth else reply)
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
            hold = await asyncio.to_thread(self._distress)
            return await self._hold(
                Reply([], Trace(), cause=hold.cause), hold.reason or f"I could make no reply. {cause}"
            )
        await asyncio.to_thread(self._desk.inbox.mark, self._job.refs, None)
        self._desk.tell(self._door.chat.platform, f"I could make no reply. {cause}")
        return True

    def _distress(self) -> Hold:
        turn = self._job.turn
        try:
            hold = hold_for(self._desk.persona.guard.read(turn.text), Reading(), turn.waiting)
        except GuardError:
            hold = hold_for(Reading(), Reading(), turn.waiting)
        return hold if hold.reason == Kind.DISTRESS else Hold()

    async def _send_ahead(self, so_far: Reply) -> None:
        self._so_far = so_far
        self._sending_ahead = self._sending_ahead or asyncio.create_task(self._deliver(self._draft(so_far)))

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
            if (await asyncio.to_thread(self._put_aside, replace(reply, bubbles=rest.bubbles), reason))[0]:
                perceived = ()  # It was stored with the held part.
        elif rest.bubbles and not begun.fault:
            pauses = await asyncio.to_thread(pauses_for, self._desk, self._door, rest.bubbles, 0)
            more = await deliver(self._desk, self._door, rest, pauses, lambda: self._go_on(draft))
            begun = replace(begun, sent=[*begun.sent, *more.sent], fault=more.fault)
        await asyncio.to_thread(self._record, draft, perceived, begun)
        return True

    async def _hold(self, reply: Reply, reason: str) -> bool:
        """The contact is told that it was passed on, and at once the truth if they asked whether this is a bot."""
        desk, door = self._desk, self._door
        lines = await asyncio.to_thread(self._said_meanwhile, reply, reason)
        draft, unsent = await asyncio.to_thread(self._put_aside, reply, reason, lines)
        if draft and lines:
            said = Draft(door.id, lines, draft.turn, [], {}, draft.reply_to)
            preface = await asyncio.to_thread(self._introduction)
            delivery = await deliver(desk, door, said, [0] * len(lines), lambda: True, preface)
            await asyncio.to_thread(self._record, said, [], delivery, unsent)
        return draft is not None

    def _said_meanwhile(self, reply: Reply, reason: str) -> list[str]:
        lines = [reply.truth] if reply.truth and not self._waits_for else []
        # In the owner's own account a notice would come from the owner, so only replies are ever sent there.
        if not self._door.via and reason != self._waits_for:
            which = "distress" if reason == Kind.DISTRESS else "passed_on"
            lines.append(notice(which, self._job.texts, self._desk.name_in(self._door)))
        return lines

    def _put_aside(self, reply: Reply, reason: str, lines: Sequence[str] = ()) -> tuple[Draft | None, list[int]]:
        """Returns the draft unless it has gone stale, and the outbox's numbers for the `lines` to the contact."""
        desk, door, draft = self._desk, self._door, self._draft(reply)
        if reply.truth and reply.truth not in lines:
            draft = replace(draft, bubbles=[reply.truth])
        with desk.transaction():
            if not still_stands(desk, self._job, draft.sources, insist=self._insist):
                return None, []
            draft = self._with_perceived(draft, reply.perceived)
            held_id = desk.held.add(replace(draft, trace={**draft.trace, "cause": mask(reply.cause)}), reason)
            desk.inbox.mark(draft.turn, None)
            if reason == Kind.DISTRESS and reply.cause:
                desk.doors.update(door.id, distress=True)
                Facts(desk.memory).unmark(draft.turn, "waiting")
                desk.outbox.remove(desk.alarms.pop(door.id, 0))
            unsent = [desk.outbox.add(Unsent(door.chat.platform, line, door.id, to_owner=False)) for line in lines]
        holding.show(desk, held_id)
        return draft, unsent

    def _go_on(self, draft: Draft) -> bool:
        """Marks the turn first, so that after a crash it is reported and not answered twice."""
        with self._desk.transaction():
            stands = still_stands(self._desk, self._job, draft.sources, insist=self._insist)
            if stands:
                self._desk.inbox.mark(draft.turn, "sending")
        return stands

    def _record(self, draft: Draft, perceived: Sequence[str], delivery: Delivery, unsent: Sequence[int] = ()) -> None:
        desk = self._desk
        with desk.transaction():
            desk.inbox.mark(draft.turn, None)
            if delivery.introduced:
                desk.doors.introduce(self._door, self._job.sender)
            holding.remember(desk, self._door, self._with_perceived(draft, perceived), delivery.sent)
            for number in unsent:
                desk.outbox.remove(number)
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
        return notice("introduction", job.texts, desk.name_in(job.door))


def _reason_to_ask(desk: Desk, job: Job) -> str:
    """Why even a harmless reply to this turn needs the owner's approval, or nothing."""
    if desk.clock() - job.waiting[-1].at > desk.settings.backlog_minutes * 60:
        return "backlog"
    if desk.mode(job.door) != "auto":
        return "approve"
    return "unattended" if all(message.extras.get("unattended") for message in job.waiting) else ""
