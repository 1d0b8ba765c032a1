"""A model behind one or more endpoints: the one layer of retries, with a breaker for each."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mathvote.domain.errors import Unavailable, model_unavailable
from mathvote.domain.results import Usage
from mathvote.models.backend import Reply, Request, trial
from mathvote.models.endpoint import Endpoint
from mathvote.models.faults import Refusal, TransientError
from mathvote.models.pacing import Pacer
from mathvote.system.retries import Retry, RetryPolicy

_RETRIES = RetryPolicy()
# Providers count by the minute, so a limit that lets nothing through for two is no rate limit.
_PATIENCE_SECONDS = 120.0
_FAILURES_TO_OPEN, _OPEN_SECONDS = 3, 10.0

log = logging.getLogger(__name__)


@dataclass
class _Breaker:
    """A circuit breaker. While it is open, its endpoint is tried last, but for a rare trial."""

    endpoint: Endpoint
    failures: int = 0
    open_until: float = 0.0

    def lets_through(self) -> bool:
        if self.failures < _FAILURES_TO_OPEN:
            return True
        if is_due := time.monotonic() >= self.open_until:
            self.open_until = time.monotonic() + _OPEN_SECONDS
        return is_due

    def failed(self) -> None:
        self.failures, self.open_until = self.failures + 1, time.monotonic() + _OPEN_SECONDS


class Failover:
    """A backend that retries over `endpoints`, which are in order of preference."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self._breakers = [_Breaker(endpoint) for endpoint in endpoints]
        self._pacer = Pacer()
        self._failed_calls = 0
        self._has_answered = False
        self._answered_at = 0.0

    async def check(self, example: Request) -> None:
        """Raises Unavailable if no endpoint works.

        It lists the models, which costs nothing. While calls are failing, it makes a real call.
        """
        faults, is_let_in = [], False
        for breaker in self._breakers:
            try:
                is_let_in = await breaker.endpoint.lets_us_list_models()
                break
            except TransientError as fault:
                faults.append(str(fault))
        else:
            raise model_unavailable("; ".join(faults))
        # Some keys may chat, but not list.
        if self._failed_calls >= _FAILURES_TO_OPEN or not (is_let_in or self._has_answered):
            try:
                await self._round(trial(example), [])
            except TransientError as fault:
                if not fault.is_rate_limit:
                    raise model_unavailable(str(fault)) from None

    async def close(self) -> None:
        await asyncio.gather(*(breaker.endpoint.close() for breaker in self._breakers))

    async def complete(self, request: Request) -> Reply:
        """The reply. Its usage includes the tokens of any replies that broke off on the way."""
        wasted: list[Usage] = []
        try:
            reply = await self._with_retries(request, wasted)
        except Unavailable as error:
            self._failed_calls += 1
            lost = sum(wasted, Usage())
            error.prompt_tokens, error.completion_tokens = (
                lost.prompt_tokens,
                lost.completion_tokens,
            )
            raise
        return replace(reply, usage=reply.usage + replace(sum(wasted, Usage()), model_calls=0))

    async def _with_retries(self, request: Request, wasted: list[Usage]) -> Reply:
        began = started = time.monotonic()

        async def attempt() -> Reply:
            nonlocal started
            if request.patient:
                started = await self._pacer.wait()
            return await self._round(request, wasted)

        def judge(fault: Exception) -> Retry | None:
            if not isinstance(fault, TransientError):
                return None
            stalled = time.monotonic() - max(began, self._answered_at)
            is_paced = request.patient and fault.is_rate_limit and stalled < _PATIENCE_SECONDS
            if is_paced and (fault.retry_after or 0) <= _RETRIES.longest_wait:
                self._pacer.refused(started, fault.retry_after)
            return Retry(after=fault.retry_after, counts=not is_paced)

        try:
            return await _RETRIES.call(attempt, judge)
        except TransientError as fault:
            error = model_unavailable(str(fault))
            error.retry_after, error.quote = fault.retry_after, fault.quote
            raise error from None

    async def _round(self, request: Request, wasted: list[Usage]) -> Reply:
        """Tries each endpoint once. If all fail, it raises the fault that gives the most hope."""
        faults: list[TransientError | Unavailable] = []
        for breaker in sorted(self._breakers, key=lambda each: not each.lets_through()):
            try:
                reply = await breaker.endpoint.send(request)
            except (TransientError, Unavailable) as fault:
                faults.append(fault)
                wasted += [fault.usage] if isinstance(fault, TransientError) else []
                if not isinstance(fault, Refusal):  # One caller's options may have caused that.
                    self._note_failure(breaker)
                continue
            if breaker.failures >= _FAILURES_TO_OPEN and len(self._breakers) > 1:
                log.warning("%s answers again", breaker.endpoint.shown_url)
            breaker.failures = self._failed_calls = 0
            self._has_answered, self._answered_at = True, time.monotonic()
            self._pacer.accepted()
            return reply
        raise min(faults, key=lambda each: (isinstance(each, Unavailable), each.retry_after or 0))

    def _note_failure(self, breaker: _Breaker) -> None:
        breaker.failed()
        if breaker.failures == _FAILURES_TO_OPEN and len(self._breakers) > 1:
            log.warning("%s keeps failing, so calls go to the others", breaker.endpoint.shown_url)
