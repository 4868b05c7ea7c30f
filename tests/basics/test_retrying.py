import pytest

from episodestore.basics import retrying
from episodestore.basics.retrying import TransientError, jittered, retry


@pytest.fixture
def waited(monkeypatch):
    seconds = []
    monkeypatch.setattr(retrying.time, "sleep", seconds.append)
    return seconds


def failing_with(*errors):
    left = list(errors)

    def attempt():
        if left:
            raise left.pop(0)
        return "done"

    return attempt


def test_the_wait_that_is_asked_for_wins_up_to_the_longest(waited):
    errors = [TransientError("busy", asked) for asked in (None, 0, 7, 999)]
    assert retry(failing_with(*errors), [1, 2, 3, 4, 5], longest_wait=30) == "done"
    assert waited == [1, 0, 7, 30]


def test_the_last_failure_is_raised_with_no_wait_after_it(waited):
    with pytest.raises(TransientError, match="second"):
        retry(failing_with(TransientError("first"), TransientError("second")), [1], 30)
    assert waited == [1]


def test_any_other_failure_is_raised_at_once(waited):
    with pytest.raises(KeyError):
        retry(failing_with(KeyError()), [1], 30)
    assert waited == []


def test_jitter_spreads_waits_around_their_length():
    waits = list(jittered([10] * 50))
    assert 7 <= min(waits) < max(waits) <= 13
