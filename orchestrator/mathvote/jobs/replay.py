"""Saves each model reply of a row, so that a row that is run again pays for none twice.

A local run and a server's job both work this way. They differ in where the replies are kept.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from mathvote.domain.protocols import Message
from mathvote.models.backend import Backend, Reply, Request


@dataclass(frozen=True)
class Call:
    """What tells one of a row's calls from the others. `role` is the tool or the review."""

    role: str
    request: Request

    @property
    def prompt(self) -> str:
        """The digests of the messages."""
        return " ".join(map(digest, self.request.messages))


class Replies(Protocol):
    """The saved replies of one row."""

    async def find(self, call: Call) -> Reply | None: ...

    async def save(self, call: Call, reply: Reply) -> None: ...


@dataclass(frozen=True)
class Replaying:
    """A model that gives the saved reply if there is one, and otherwise asks and saves.

    Attributes:
        charged: Wraps a new call in what counts its cost. The reply is saved inside it, so a
            reply that has been charged for is never lost.
    """

    backend: Backend
    role: str
    replies: Replies
    charged: Callable[[Backend], Backend]

    async def complete(self, request: Request) -> Reply:
        call = Call(self.role, request)
        if reply := await self.replies.find(call):
            return reply
        saving = _Saving(self.backend, self.replies, call)
        return await self.charged(saving).complete(replace(request, patient=True))


@dataclass(frozen=True)
class _Saving:
    backend: Backend
    replies: Replies
    call: Call

    async def complete(self, request: Request) -> Reply:
        reply = await self.backend.complete(request)
        # A reply that the end of a quota cut short must be asked for again when there is more.
        if reply.ending != "cut_off" or request.max_tokens == self.call.request.max_tokens:
            await self.replies.save(self.call, reply)
        return reply


def digest(message: Message) -> str:
    """A short name for a message, under which stores keep it."""
    text = f"{message.role}:{message.content}"
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]
