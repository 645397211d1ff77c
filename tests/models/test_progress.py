from cotbench.models import progress


def test_the_total_is_a_range_and_a_time_waits_until_it_means_something(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    shown = progress.Progress()
    shown.expect({"fixed": (100, 100), "adaptive": (200, 500)})
    shown.asked("fixed", 100, 100)
    now[0] = 50
    shown.finished(True)
    assert shown.status() == "1 of 300 to 600"
    now[0] = 60
    for _ in range(59):
        shown.finished(True)
    assert shown.status() == "60 of 300 to 600"
    now[0] = 90  # The pace counts from the thirtieth request, and is one a second.
    assert shown.status() == "60 of 300 to 600, about 4 to 9 min left"
    shown.case_ended("adaptive")
    assert shown.status() == "60 of 100, about 1 min left"
