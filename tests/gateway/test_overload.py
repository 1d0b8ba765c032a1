"""Pacing, on a simulated loop whose problems take CPU as they begin and as they end."""

from collections import deque

import pytest

from mathvote.gateway import overload

REFUSAL_SECONDS = 0.0003


def simulate(monkeypatch, rate, problem_seconds, model_seconds):
    """The problems served a second once the load is steady, and the longest wait to be heard."""
    now, ends, served, waits = [100.0], deque(), 0, []

    def wait(_, seconds):
        now[0] += seconds

    monkeypatch.setattr(overload.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(overload.selectors.DefaultSelector, "select", wait)
    with overload.Overload() as loop:
        for arrival in (100 + number / rate for number in range(int(40 * rate))):
            while ends and ends[0] <= arrival:
                loop.select(max(ends.popleft() - now[0], 0))
                now[0] += problem_seconds / 2
                loop.count_end()
                served += arrival >= 120
            loop.select(max(arrival - now[0], 0))
            waits += [now[0] - arrival] * (arrival >= 120)
            if loop.refuses(len(ends)):
                now[0] += REFUSAL_SECONDS
            else:
                loop.count_start()
                now[0] += problem_seconds / 2
                ends.append(now[0] + model_seconds)
    return served / 20, max(waits)


@pytest.mark.parametrize(("problem_seconds", "model_seconds"), [(0.01, 1), (0.02, 1), (0.01, 3)])
def test_an_overloaded_loop_stays_nearly_full_and_keeps_up(
    monkeypatch, problem_seconds, model_seconds
):
    rate = 5 / problem_seconds
    served, longest_wait = simulate(monkeypatch, rate, problem_seconds, model_seconds)
    busy = served * problem_seconds + (rate - served) * REFUSAL_SECONDS
    assert (busy > 0.88, longest_wait < 0.25) == (True, True), (busy, longest_wait)


def test_a_loop_with_time_to_spare_refuses_nothing(monkeypatch):
    assert simulate(monkeypatch, 80, 0.01, 1)[0] == pytest.approx(80, abs=0.2)
