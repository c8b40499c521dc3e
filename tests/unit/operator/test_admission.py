import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from research_operator.task.admission import Admission, Ticket


def ticket(number, namespace="a", priority=0):
    created = datetime(2030, 1, 1, tzinfo=UTC)
    return Ticket(rank=-priority, created=created, version=number, uid=str(number), namespace=namespace)


def test_a_flood_of_urgent_tasks_takes_only_its_namespaces_turn():
    order = []
    admission = Admission(limit=1, namespace_limit=1, on_admit=order.append)
    admission.join([*(ticket(n, priority=9) for n in range(100)), ticket(100, "b"), ticket(101, "c")])
    for _ in range(3):
        admission.leave(order[-1].uid)
    assert [it.namespace for it in order] == ["a", "b", "c", "a"]


def test_tasks_that_run_above_a_lowered_cap_keep_others_waiting():
    admission = Admission(limit=1, namespace_limit=1, on_admit=lambda _: None)
    admission.occupy(ticket(1))
    admission.occupy(ticket(2))
    admission.join([ticket(3, "b")])
    admission.leave("1")
    assert list(admission.holders) == ["2"]
    admission.leave("2")
    assert list(admission.holders) == ["3"]


def test_a_task_held_back_by_its_own_namespaces_cap_contends_with_no_other():
    admission = Admission(limit=5, namespace_limit=1, on_admit=lambda _: None)
    admission.join([ticket(1), ticket(2), ticket(3, "b")])
    assert (admission.contended("a"), admission.contended("b")) == (True, False)


@pytest.mark.parametrize("seed", range(20))
def test_the_caps_hold_no_slot_idles_and_each_namespace_keeps_its_order(seed):
    chance, waiting = random.Random(seed), {}
    limit, namespace_limit = chance.randint(1, 8), chance.randint(1, 4)

    def admitted(chosen):
        assert chosen == min(it for it in waiting.values() if it.namespace == chosen.namespace)
        del waiting[chosen.uid]

    admission = Admission(limit=limit, namespace_limit=namespace_limit, on_admit=admitted)
    for _ in range(500):
        number = chance.randrange(40)
        if chance.random() < 0.4:
            waiting.pop(str(number), None)
            admission.leave(str(number))
        elif str(number) not in admission.holders:
            waiting[str(number)] = ticket(number, "abc"[number % 3], chance.randrange(3))
            admission.join([waiting[str(number)]])
        held = Counter(admission.holders.values())
        assert held.total() <= limit
        assert max(held.values(), default=0) <= namespace_limit
        assert held.total() == limit or all(held[it.namespace] == namespace_limit for it in waiting.values())
