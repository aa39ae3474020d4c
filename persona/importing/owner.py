"""Works out which sender is the owner. A wrong guess would have the bot imitate a friend, so doubt means asking."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from memory import Account
from persona.errors import PersonaError
from persona.importing.source import Source
from persona.importing.staging import Sender, StagedChat, StagedFile
from persona.importing.values import GENERIC, ME, Skip

Ask = Callable[[str, Sequence[tuple[str, int]]], int | None]
"""Given a file and its senders with their message counts: the owner's position among them, or None for nobody."""

_LISTED, _FILES_LISTED = 12, 3


class Owners:
    def __init__(self, me: Sequence[str], earlier: Iterable[Account], ask: Ask | None) -> None:
        self._me = list(me)
        self._known = set(earlier)
        self._ask = ask
        self._seen_on: set[str] = set()

    def settle(self, files: Sequence[StagedFile]) -> dict[Source, str]:
        """Mark the owner's messages in every file. Returns what is wrong with those where that cannot be done."""
        self._mark_plain_cases(files)
        for file in files:
            self._mark_by_what_is_known(file)
        for file in files:
            self._mark_by_what_is_known(file)  # Each answer, and each file, may have taught a name or an id.
            if not file.owner_settled and all(map(self._may_be_silent, file.chats)):
                file.notes.append("has no message of yours: if it should, import it again with --me NAME")
                file.owner_settled = True
            if not file.owner_settled and self._ask:
                self._choose(file, self._ask)
            _drop_notes_to_self(file)
        left = [file for file in files if not file.owner_settled]
        problem = "has no sender whom --me names" if self._me else "does not say which sender is you"
        if len(left) > _FILES_LISTED:
            senders = _listed(chat for file in left for chat in file.chats)
            return {left[0].source: f"{problem}, like {len(left) - 1:,} more files: add --me with one of {senders}"}
        return {file.source: f"{problem}: add --me with one of {_listed(file.chats)}" for file in left}

    def _mark_plain_cases(self, files: Sequence[StagedFile]) -> None:
        """Mark the owner wherever `--me` or the export itself says who that is."""
        chats = [chat for file in files for chat in file.chats]
        for chat in chats:
            if chat.thread.owner_key:
                chat.owner = {sender for sender in chat.senders if sender[1] == chat.thread.owner_key}
            else:
                chat.owner = self._named(chat)
        self._refuse_wrong_names(chats)
        implied = [chat for chat in chats if not (chat.owner or chat.thread.owner_key)]
        for chat in implied:
            chat.owner = _implied(chat)
        self._doubt_friends_exports(implied, chats)
        self._learn(chats)
        for platform in {chat.thread.platform for chat in chats} - self._seen_on - {GENERIC}:
            self._mark_common_sender([chat for chat in chats if chat.thread.platform == platform])

    def _doubt_friends_exports(self, implied: Sequence[StagedChat], chats: Sequence[StagedChat]) -> None:
        """A chat that a friend exported is named after the owner, so its name would make the friend the owner."""
        names = {_plain(known.name) for known in self._known} | {
            _plain(name) for chat in chats for name, _ in chat.owner
        }
        for chat in implied:
            if not chat.thread.other_key and _plain(chat.thread.other or "") in names and len(chat.senders) == 2:
                chat.owner = set()

    def _mark_by_what_is_known(self, file: StagedFile) -> None:
        for chat in file.chats:
            if not (chat.owner or chat.thread.owner_key):
                chat.owner = self._recognised(chat)
        file.owner_settled = not file.chats or any(chat.owner or chat.thread.owner_key for chat in file.chats)
        self._learn(file.chats)

    def _named(self, chat: StagedChat) -> set[Sender]:
        wanted = {_plain(name) for name in self._me}
        found = {sender for sender in chat.senders if _plain(sender[0]) in wanted or sender[1] in self._me}
        nicknamed = {key for key, names in chat.thread.aliases.items() if wanted & set(map(_plain, names))}
        if chat.thread.platform != GENERIC:  # In an app, `sam` is another person than `Sam`. In a table, a slip.
            found = {sender for sender in found if sender[0] in self._me} or found
        found = found or {sender for sender in chat.senders if sender[1] in nicknamed}
        if len({key for _, key in found}) > 1:
            found = {sender for sender in found if not chat.thread.other_key or sender[1] != chat.thread.other_key}
        if len({key for _, key in found}) > 1 and not all(key in self._me for _, key in found):
            if known := found & self._recognised(chat, by_name=False):
                return known
            choices = ", ".join(f"--me {key} ({name})" for name, key in sorted(found))
            raise PersonaError(f"Several people in {chat.thread.name!r} match --me: use your id, one of {choices}.")
        return _with_same_key(chat, found)

    def _refuse_wrong_names(self, chats: Sequence[StagedChat]) -> None:
        """One of the names must fit, unless the export has no name for the owner at all."""
        named = [chat for chat in chats if chat.thread.owner_key != ME]
        fitting = {_plain(name) for chat in named for name in chat.thread.members if not chat.thread.owner_key}
        fitting |= {_plain(part or "") for chat in named for sender in chat.owner for part in sender}
        for chat in named:
            for key in {chat.thread.owner_key, *(key for _, key in chat.owner)}:
                fitting.update(map(_plain, chat.thread.aliases.get(key or "", ())))
        if self._me and named and not fitting & set(map(_plain, self._me)):
            asked = " or ".join(map(repr, self._me))
            stated = {name for chat in named for name, _ in chat.owner}
            if stated and all(chat.thread.owner_key for chat in named):
                raise PersonaError(f"This export belongs to {min(stated)!r}, not {asked}: leave --me out.")
            if len(named) == len(chats):
                raise PersonaError(f"No sender is called {asked}: give --me one of {_listed(named)}.")

    def _recognised(self, chat: StagedChat, *, by_name: bool = True) -> set[Sender]:
        thread = chat.thread
        keys = {known.key for known in self._known if known.platform == thread.platform and known.key}
        if found := {sender for sender in chat.senders if sender[1] in keys}:
            return found if len({key for _, key in found}) == 1 else set()
        names = {_plain(known.name) for known in self._known} if by_name else set()
        # Where the owner's id is known, someone else's id with the same name is a namesake.
        found = {(name, key) for name, key in chat.senders if _plain(name) in names and not (key and keys)}
        found = {sender for sender in found if not _is_other(chat, sender)}
        return _with_same_key(chat, found) if len(found) == 1 else set()

    def _mark_common_sender(self, chats: Sequence[StagedChat]) -> None:
        """In one person's chats with several others, only the owner is in all of them."""
        pairs = {frozenset(chat.senders) for chat in chats if len(chat.senders) == 2 and not chat.thread.group}
        common = frozenset.intersection(*pairs) if len(pairs) > 1 else frozenset()
        for chat in chats:
            chat.owner = set(common.intersection(chat.senders))
        self._learn(chats)

    def _may_be_silent(self, chat: StagedChat) -> bool:
        """One can be in a group, or get a message, without ever writing."""
        thread = chat.thread
        silent = set(map(_plain, thread.members - {name for name, _ in chat.senders}))
        if silent & set(map(_plain, [ME, *self._me, *(known.name for known in self._known)])):
            return True
        if all(_is_other(chat, sender) for sender in chat.senders):
            return True
        plausible = thread.group or len(chat.senders) != 2
        return bool(plausible) and thread.platform in self._seen_on - {GENERIC}

    def _choose(self, file: StagedFile, ask: Ask) -> None:
        senders = _counted(file.chats).most_common()
        chosen = ask(file.source.label, [(name, count) for (name, _), count in senders])
        if chosen is not None:
            for chat in file.chats:
                chat.owner = _with_same_key(chat, {senders[chosen][0]})
        file.owner_settled = True
        self._learn(file.chats)

    def _learn(self, chats: Iterable[StagedChat]) -> None:
        for chat in chats:
            self._known.update(accounts(chat))
            if chat.owner:
                self._seen_on.add(chat.thread.platform)


def accounts(chat: StagedChat) -> list[Account]:
    return [Account(chat.thread.platform, name, key) for name, key in chat.owner if key != ME]


def _drop_notes_to_self(file: StagedFile) -> None:
    """In such a chat the owner is the other person too."""
    for chat in list(file.chats):
        if chat.owner == set(chat.senders) and all(_is_other(chat, sender) for sender in chat.owner):
            file.skipped[Skip.SELF] += chat.senders.total()
            file.chats.remove(chat)


def _implied(chat: StagedChat) -> set[Sender]:
    """In a chat of two that names the other person, the owner is the one who is left."""
    if me := {sender for sender in chat.senders if sender[0].casefold() == ME.casefold() and not sender[1]}:
        return me
    thread = chat.thread
    if thread.group or not (thread.other_key or thread.other in {name for name, _ in chat.senders} | thread.members):
        return set()
    rest = {sender for sender in chat.senders if not _is_other(chat, sender)}
    return rest if len({key or name for name, key in rest}) == 1 and len(thread.members) <= 2 else set()


def _is_other(chat: StagedChat, sender: Sender) -> bool:
    name, key = sender
    return key == chat.thread.other_key if key and chat.thread.other_key else name == chat.thread.other


def _with_same_key(chat: StagedChat, senders: set[Sender]) -> set[Sender]:
    keys = {key for _, key in senders if key}
    return {sender for sender in chat.senders if sender in senders or sender[1] in keys}


def _plain(name: str) -> str:
    """A name as someone would type it."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def _counted(chats: Iterable[StagedChat]) -> Counter[Sender]:
    total: Counter[Sender] = Counter()
    for chat in chats:
        total.update(chat.senders)
    return total


def _listed(chats: Iterable[StagedChat]) -> str:
    senders = _counted(chats).most_common()
    listed = ", ".join(f"{name!r} ({count:,})" for (name, _), count in senders[:_LISTED])
    return listed + (f" and {len(senders) - _LISTED:,} more" if len(senders) > _LISTED else "")
