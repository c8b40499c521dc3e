"""Times that hold whatever another machine's clock says, and the time that an outage must not spend."""

import contextlib
import random
import time
from email.utils import formatdate

import pytest

from research_core.kube.clock import ServerClock
from research_core.store.downtime import Downtime


@pytest.mark.parametrize("skew", [0, -120, 120, 0.4, -86400])
def test_the_servers_time_is_learned_from_its_answers(monkeypatch, skew):
    dice, clock, now = random.Random(1), ServerClock(), 1.9e9
    monkeypatch.setattr(time, "time", lambda: now)
    for _ in range(200):
        sent = now = now + dice.uniform(0, 3)
        date = formatdate(int(now + skew), usegmt=True)
        now += dice.uniform(0, 0.05)
        clock.observe(date, sent=sent)
        assert clock.now().timestamp() == pytest.approx(now + skew, abs=1.05 if skew else 1e-5)
    clock.observe("soon", sent=now)
    assert clock.now().timestamp() == pytest.approx(now + skew, abs=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_downtime_is_the_time_in_which_any_slow_operation_was_waiting(monkeypatch, seed):
    dice, downtime, now = random.Random(seed), Downtime(), 0
    monkeypatch.setattr(time, "monotonic", lambda: now / 10)
    spans = [(start := dice.randrange(300), start + dice.choice([1, 2, 30, 80])) for _ in range(8)]
    operations = [contextlib.ExitStack() for _ in spans]
    for now in range(400):
        for (start, end), operation in zip(spans, operations, strict=True):
            if now == start:
                operation.enter_context(downtime.operation())
            elif now == end:
                operation.close()
    slow = {tenth for start, end in spans if end - start > 10 for tenth in range(start, end)}
    assert downtime.seconds() == pytest.approx(len(slow) / 10)
