"""The retry policy that models, executors, clients and jobs share."""

import asyncio
import gc
import weakref

import pytest

from mathvote.system.retries import Retry, RetryPolicy


@pytest.fixture
def pauses(monkeypatch):
    """Every pause, which takes no time."""
    taken = []

    async def sleep(seconds):
        taken.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    return taken


def outcome(policy, verdicts):
    """Fails once for each verdict, then succeeds. Gives "done", or the number of the last error."""
    left = list(enumerate(verdicts))

    async def attempt():
        if left:
            raise LookupError(*left.pop(0))
        return "done"

    try:
        return asyncio.run(policy.call(lambda: attempt(), lambda error: error.args[1]))
    except LookupError as error:
        return error.args[0]


def test_pauses_double_up_to_the_longest_and_the_last_error_is_raised(pauses):
    assert outcome(RetryPolicy(tries=5, first_pause=1, longest_pause=4), [Retry()] * 9) == 4
    assert all(most / 2 <= pause <= most for pause, most in zip(pauses, [1, 2, 4, 4], strict=True))


def test_an_error_that_is_judged_permanent_is_raised_at_once(pauses):
    assert (outcome(RetryPolicy(), [None]), pauses) == (0, [])


def test_a_wait_that_is_asked_for_is_honoured_unless_it_is_too_long(pauses):
    assert (outcome(RetryPolicy(), [Retry(after=60)]), pauses) == ("done", [60])
    assert (outcome(RetryPolicy(), [Retry(after=61)]), pauses) == (0, [60])


def test_patience_outlasts_the_tries(pauses):
    assert outcome(RetryPolicy(tries=2), [Retry(patience=3600)] * 2_000) == "done"
    assert outcome(RetryPolicy(tries=2), [Retry(patience=3600)] * 5 + [Retry()]) == 5


def test_a_try_that_the_caller_paces_is_free(pauses):
    assert outcome(RetryPolicy(tries=2), [Retry(after=9, counts=False)] * 5 + [Retry()]) == "done"
    assert pauses[:5] == [0] * 5


def test_a_call_leaves_nothing_for_the_garbage_collector():
    async def call():
        async def attempt():
            pass

        await RetryPolicy().call(attempt, lambda error: None)
        return weakref.ref(attempt)

    gc.disable()
    try:
        assert asyncio.run(call())() is None
    finally:
        gc.enable()


def test_cancelling_is_never_retried():
    async def attempt():
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(RetryPolicy().call(attempt, lambda error: Retry()))
