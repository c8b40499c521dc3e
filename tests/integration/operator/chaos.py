"""Every kind of fault, for the mixed run. Each method returns whether it found a victim."""

import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import AbstractContextManager

from research_core.kube.client import CONFIG_MAPS, PODS
from tests.support import outages
from tests.support.installation import FINISHED, Installation
from tests.support.model import Call, Reply
from tests.support.postgres import Postgres

LARGEST_REPLY = 600
PRICE = {"input": "1", "output": "2"}


class Bills:
    """Stands before the stand-in model, and counts what it bills each task, whatever the runner hears."""

    def __init__(self, it: Installation) -> None:
        self.tokens: Counter[str] = Counter()
        self.millionths: Counter[str] = Counter()
        """The cost at PRICE."""
        self.cut_next = threading.Semaphore(0)
        self.cut = threading.Event()
        self._it, self._lock = it, threading.Lock()

    def __call__(self, call: Call) -> Reply | None:
        reply, is_cut = self._it.model.script(call), self.cut_next.acquire(blocking=False)
        sent, written = (len(json.dumps(part, ensure_ascii=False)) // 4 for part in (call.body, reply.body))
        written = call.body["max_tokens"] if is_cut else written
        with self._lock:
            task = re.search(r"\((task-\d+)\)", call.text)[1]
            self.tokens[task] += sent + written
            self.millionths[task] += sent + 2 * written
        time.sleep(1)  # so that most faults meet a call in flight
        if is_cut:
            self.cut.set()
            return Reply("<html><title>504 Gateway Time-out</title></html>", 504)
        return None


class Chaos:
    def __init__(self, it: Installation, postgres: Postgres, bills: Bills, dice: random.Random) -> None:
        self.it, self.postgres, self.bills, self.dice = it, postgres, bills, dice
        self.restored_while_running: set[str] = set()

    def eviction(self, **options) -> bool:
        if sandbox := self._runner():
            return self.it.api.request(
                "DELETE", PODS.path(self.it.namespace, sandbox.name), json=options
            ).is_success
        return False

    def force_delete(self) -> bool:
        return self.eviction(gracePeriodSeconds=0)

    def sigkill(self) -> bool:
        if sandbox := self._runner():
            sandbox.container.kill()
        return bool(sandbox)

    def move_to_a_node_with_another_clock(self) -> bool:
        self.it.kubelet.clock_skew = self.dice.choice([-120, 120]) - self.it.kubelet.clock_skew // 2
        return self.eviction()

    def terminated_connections(self) -> bool:
        return bool(self.postgres.terminate_connections(self.it.database_url))

    def database_restart(self) -> bool:
        self.postgres.restart(self.dice.choice(["fast", "immediate"]))
        return True

    def failover_to_a_lagging_standby(self) -> bool:
        return self._for_a_while(outages.lost_commits(self.postgres))

    def read_only_server(self) -> bool:
        return self._for_a_while(outages.read_only(self.postgres))

    def no_free_connections(self) -> bool:
        return self._for_a_while(outages.no_free_connections(self.postgres), evicting=True)

    def admission_webhook_down(self) -> bool:
        return self._for_a_while(
            outages.admission_webhook_down(self.it.plane, self.it.namespace), evicting=True
        )

    def billed_504(self) -> bool:
        if not self._runner():
            return False
        self.bills.cut.clear()
        self.bills.cut_next.release()
        return self.bills.cut.wait(60)

    def operator_kill(self) -> bool:
        self.it.restart_operator()
        return True

    def price_removed(self) -> bool:
        for price in (None, PRICE):
            self.it.settings["profiles"]["default"]["model"]["price"] = price
            self.it.configure()
            self.it.restart_operator()
            if price is None:
                self.eviction()
                time.sleep(2)
        return True

    def report_deleted(self) -> bool:
        """Not one that a failover has taken from Postgres too, since nothing could bring that back."""
        kept = {thread for (thread,) in self.it.sql("SELECT thread_id FROM research.reports")}
        statuses = [task.get("status", {}) for task in self.it.all()]
        names = [it["report"]["configMap"] for it in statuses if "report" in it and it["threadId"] in kept]
        return (
            bool(names)
            and self.it.api.delete(CONFIG_MAPS.path(self.it.namespace, self.dice.choice(names))).is_success
        )

    def restore_under_a_new_uid(self) -> bool:
        self.it.operator.kill()
        task = self.dice.choice([task for task in self.it.all() if "progress" in task["status"]][-8:])
        name = task["metadata"]["name"]
        if task["status"]["phase"] not in FINISHED:
            self.restored_while_running.add(name)
        self.it.restore(name)
        self.it.restart_operator()
        return True

    def _for_a_while(self, fault: AbstractContextManager, *, evicting: bool = False) -> bool:
        """`evicting` makes sure that a new pod meets the fault."""
        with fault:
            if evicting:
                self.eviction()
            time.sleep(self.dice.uniform(0.5, 3))
        return True

    def _runner(self):
        """Five crashes with no checkpoint between them fail a task, so a task that is near that is spared."""
        pods = {
            task.get("status", {}).get("podName") for task in self.it.all() if _crashes_in_a_row(task) < 3
        }
        sandboxes = list(self.it.kubelet.sandboxes.values())
        found = [it for it in sandboxes if it.name in pods and it.running and not it.deleted.is_set()]
        return self.dice.choice(found) if found else None


def _crashes_in_a_row(task) -> int:
    status = task.get("status", {})
    crashes = status.get("crashes", {})
    since = crashes.get("checkpointId") == status.get("progress", {}).get("checkpointId")
    return crashes.get("count", 0) if since else 0
