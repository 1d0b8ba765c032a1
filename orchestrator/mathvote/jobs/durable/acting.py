"""A row as the gateway sees it: whose it is, and the model replies that it has already paid for."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mathvote.domain.results import Usage
from mathvote.jobs.replay import Call, Replaying
from mathvote.models.backend import Backend, Reply, Token


@dataclass(frozen=True)
class ActingRow:
    """Acts for the key that created the job.

    Attributes:
        id: The same whenever and wherever the row is run.
        saved: Its replies so far, as they are stored, by call.
        store: Stores one more.
    """

    id: str
    tenant: str
    key_id: str
    saved: dict[str, Any]
    store: Callable[[str, Any], Awaitable[None]]

    def wrap(self, backend: Backend, role: str, meter: Callable[[Backend], Backend]) -> Backend:
        """Answers from the saved replies, and saves a new one before `meter` charges it."""
        return Replaying(backend, role, self, meter)

    async def find(self, call: Call) -> Reply | None:
        if (saved := self.saved.get(_name_of(call))) is None:
            return None
        usage = Usage(**saved["usage"])
        tokens = saved["tokens"] and tuple(Token(*each) for each in saved["tokens"])
        return Reply(saved["text"], usage, saved["ending"], tokens, saved["is_estimate"])

    async def save(self, call: Call, reply: Reply) -> None:
        counts = ("model_calls", "prompt_tokens", "completion_tokens")
        saved = {name: getattr(reply, name) for name in ("text", "ending", "tokens", "is_estimate")}
        usage = {name: getattr(reply.usage, name) for name in counts}
        await self.store(_name_of(call), saved | {"usage": usage})


def _name_of(call: Call) -> str:
    whole = f"{call.role} {call.request.sample} {call.prompt}"
    return hashlib.sha256(whole.encode()).hexdigest()[:20]
