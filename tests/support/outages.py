"""Faults that managed databases and clusters have. Each lasts for a `with` block."""

import contextlib
import secrets
import threading
from collections.abc import Iterator

import psycopg

from tests.support.kubectl import Kubernetes
from tests.support.postgres import Postgres
from tests.support.processes import eventually, free_port


@contextlib.contextmanager
def read_only(postgres: Postgres) -> Iterator[None]:
    """As when the disk is full."""
    postgres.configure(default_transaction_read_only="on")
    try:
        yield
    finally:
        postgres.configure(default_transaction_read_only=None)


@contextlib.contextmanager
def no_free_connections(postgres: Postgres) -> Iterator[None]:
    """Another application takes all but the superuser's, and each that comes free later."""
    url, done = postgres.create_database(), threading.Event()
    with contextlib.ExitStack() as taken:

        def take_all() -> None:
            with contextlib.suppress(psycopg.OperationalError):
                while True:
                    taken.enter_context(psycopg.connect(url))

        def keep_taking() -> None:
            while not done.wait(0.1):
                take_all()

        take_all()
        taker = threading.Thread(target=keep_taking)
        taker.start()
        try:
            yield
        finally:
            done.set()
            taker.join()
    postgres.drop_database(url)


@contextlib.contextmanager
def lost_commits(postgres: Postgres) -> Iterator[None]:
    """A standby stops following at the block's start, and takes over at its end."""
    with contextlib.closing(postgres.standby()) as standby:
        postgres.configure(synchronous_standby_names=None)
        [(position,)] = postgres.sql("SELECT pg_current_wal_lsn()")
        eventually(lambda: standby.sql("SELECT pg_last_wal_replay_lsn() >= %s", [position])[0][0])
        standby.configure(primary_conninfo="")
        eventually(lambda: not postgres.sql("SELECT 1 FROM pg_stat_replication"))
        yield
        postgres.fail_over_to(standby)


@contextlib.contextmanager
def admission_webhook_down(
    cluster: Kubernetes, namespace: str, *, resource: str = "pods", operation: str = "CREATE", port: int = 0
) -> Iterator[None]:
    """A webhook that fails closed. Nothing listens for it, unless `port` is given."""
    name = f"policy-{secrets.token_hex(4)}"
    webhook = {
        "name": "policy.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "timeoutSeconds": 30,
        "clientConfig": {"url": f"https://127.0.0.1:{port or free_port()}/"},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [
            {"apiGroups": ["*"], "apiVersions": ["*"], "operations": [operation], "resources": [resource]}
        ],
    }
    # The API server takes a configuration up a moment later. This second webhook in it shows when.
    canary = webhook | {
        "name": f"{name}.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}/"},
        "rules": [webhook["rules"][0] | {"operations": ["CREATE"], "resources": ["serviceaccounts"]}],
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    dry_run = ("create", "serviceaccount", "canary", "-n", namespace, "--dry-run=server")
    cluster.apply(kind | {"metadata": {"name": name}, "webhooks": [webhook, canary]})
    try:
        eventually(lambda: name in cluster.kubectl(*dry_run, check=False).stderr)
        yield
    finally:
        cluster.kubectl("delete", kind["kind"], name)
