"""A thousand faults of every kind, on real runners, Postgres and API server.

SEED picks their order and their victims. FAULTS runs only the first so many.
"""

import os
import random
import time
from collections import Counter

import pytest

from research_core.kube.client import CONFIG_MAPS
from tests.integration.operator.chaos import LARGEST_REPLY, Bills, Chaos
from tests.support.installation import FINISHED, PROMPT
from tests.support.postgres import Postgres
from tests.support.processes import eventually

FAULTS = {
    Chaos.eviction: 150,
    Chaos.force_delete: 120,
    Chaos.sigkill: 120,
    Chaos.move_to_a_node_with_another_clock: 70,
    Chaos.terminated_connections: 110,
    Chaos.database_restart: 50,
    Chaos.failover_to_a_lagging_standby: 60,
    Chaos.read_only_server: 40,
    Chaos.no_free_connections: 40,
    Chaos.admission_webhook_down: 40,
    Chaos.billed_504: 70,
    Chaos.operator_kill: 40,
    Chaos.price_removed: 15,
    Chaos.report_deleted: 50,
    Chaos.restore_under_a_new_uid: 25,
}
AT_ONCE = 5
AMPLE = {"time": "2h", "steps": 500, "tokens": 10**7}


@pytest.fixture(scope="module")
def postgres():
    with Postgres(settings={"max_connections": "40"}) as server:
        yield server


@pytest.mark.chaos
def test_no_task_is_lost_and_no_budget_is_passed(install, postgres, capsys):
    seed = int(os.environ.get("SEED", "1"))
    dice, plan = random.Random(seed), list(Counter(FAULTS).elements())
    dice.shuffle(plan)
    plan = plan[: int(os.environ.get("FAULTS", len(plan)))]
    it = install(
        settings={"timing": {"hang": "20s", "drain": "3s", "sweep": "5s"}},
        profiles={"default": {"model": {"parameters": {"max_tokens": LARGEST_REPLY}}}},
    )
    it.model.before = bills = Bills(it)
    budgets = {}

    def create(budget):
        budgets[name := f"task-{len(budgets):04}"] = budget
        return it.create(name, prompt=f"{PROMPT} ({name})", budget=AMPLE | budget)

    def report(name):
        return it.report(name).replace(name, "")

    def unfinished():
        return [task for task in it.all() if task.get("status", {}).get("phase") not in FINISHED]

    it.wait(first := create({}), "Succeeded")
    undisturbed = report(first)
    # Half of the tasks have a budget that just pays for an undisturbed run, so that it binds.
    tight = [{"tokens": bills.tokens[first]}, {"cost": f"{bills.millionths[first] / 10**6:.6f}"}]
    chaos = Chaos(it, postgres, bills, dice)

    def inflict(fault):
        for _ in range(AT_ONCE - len(unfinished())):
            create([{}, tight[0], {}, tight[1]][len(budgets) % 4])
        return fault(chaos)

    for fault in plan:
        time.sleep(dice.uniform(0, 0.6))
        eventually(
            lambda fault=fault: inflict(fault), 180, interval=0.3, what=f"a victim for {fault.__name__}"
        )
    eventually(lambda: not unfinished(), 300, interval=1, what="every task to finish")

    statuses = {name: it.status(name) for name in budgets}
    with capsys.disabled():
        print(f"\nseed {seed}: {len(budgets)} tasks, {len(it.kubelet.sandboxes)} pods, {len(plan)} faults")
        for kind, names in (
            ("ample", [n for n in budgets if not budgets[n]]),
            ("tight", [n for n in budgets if budgets[n]]),
        ):
            print(f"{kind} budgets: {dict(Counter(statuses[name]['reason'] for name in names))}")
        largest = max(share(bills, name, budget) for name, budget in budgets.items())
        print(f"largest share of a budget billed: {largest:.3f}")
    for name, status in statuses.items():
        assert share(bills, name, budgets[name]) <= 1, (name, status)
        if budgets[name] and status["phase"] != "Succeeded":
            assert "budget" in status["message"], (name, status)
            continue
        assert status["phase"] == "Succeeded", (name, status)
        eventually(
            lambda status=status: it.get(status["report"]["configMap"], CONFIG_MAPS), what=f"{name}'s report"
        )
        if not budgets[name] and name not in chaos.restored_while_running:
            assert report(name) == undisturbed, name


def share(bills, name, budget):
    if "cost" in budget:
        return bills.millionths[name] / 10**6 / float(budget["cost"])
    return bills.tokens[name] / (AMPLE | budget)["tokens"]
