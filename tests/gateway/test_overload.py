from mathvote.gateway import overload


def test_a_busy_loop_refuses_only_once_many_are_in_flight(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(overload.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(
        overload.selectors.DefaultSelector, "select", lambda _, timeout: spend(timeout)
    )

    def spend(seconds):
        now[0] += seconds

    with overload.Overload() as watch:
        spend(0.2)
        watch.select(0)
        assert [watch.refuses(count) for count in (63, 64, 10)] == [False, True, True]
        spend(2)
        watch.select(0)
        assert not watch.refuses(10)
        watch.select(0.2)
        assert not watch.refuses(100)
        spend(0.08)
        watch.select(0.02)
        assert not watch.refuses(100)
