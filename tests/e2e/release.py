"""One Helm release, with Postgres outside the cluster."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from tests.e2e.servers import PATIENCE, Servers
from tests.support.cluster import CHART, Cluster
from tests.support.postgres import Postgres
from tests.support.processes import eventually

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
NAME = "research"
NAMESPACE = "research-system"


class Release:
    """The database's owner is no superuser, and every login verifies the server's certificate."""

    def __init__(self, cluster: Cluster, postgres: Postgres, servers: Servers) -> None:
        self.cluster, self.postgres = cluster, postgres
        self.database_url = postgres.create_database()
        self._installed: dict[str, Any] | None = None
        cluster.create_namespace(NAMESPACE, labels=RESTRICTED)
        keyed = servers.profile()
        keyed["model"]["apiKeySecret"] = {"name": "research-model", "key": "api-key"}
        wiki = {
            "url": servers.wiki.url,
            "tokenSecret": {"name": "wiki", "key": "token"},
            "tools": ["search", "fetch"],
        }
        self._values = {
            "database": {
                "url": self.database_url.replace(str(postgres.ca_file), quote("/etc/database/ca.crt")),
                "ca": postgres.ca_file.read_text(),
            },
            "profiles": {
                "default": servers.profile(),
                "keyed": keyed,
                "own": servers.profile(mcp={"wiki": wiki}),
                "nowhere": servers.profile(pod={"nodeSelector": {"pool": "none"}}),
            },
            "gateway": {"enabled": True},
            "timing": {"nodeLoss": "1s", "drain": "2m"},
        }

    def install(self, chart: Path = CHART, **changes: Any) -> None:
        """Install or upgrade to the usual values plus `changes`, unless that is what runs already."""
        if (values := self._values | changes) != self._installed:
            self._installed = None
            self.cluster.install_chart(values, namespace=NAMESPACE, release=NAME, chart=chart)
            eventually(lambda: len(self.pods()) == values.get("replicas", 1), PATIENCE, interval=0.5)
            self.leader()
            self._installed = values

    def uninstall(self) -> None:
        self._installed = None
        self.cluster.helm("uninstall", NAME, "-n", NAMESPACE, "--ignore-not-found")
        eventually(lambda: not self.pods(), PATIENCE, interval=0.5, what="the operator to end")
        # Its rights went first, so it could not let go, and the next one would wait for it.
        self.cluster.kubectl("delete", "leases", "--all", "-n", NAMESPACE)

    def pods(self) -> list[dict[str, Any]]:
        return self.cluster.get("pods", "-n", NAMESPACE, "-l", "app.kubernetes.io/component=operator")[
            "items"
        ]

    def leader(self, *, other_than: str = "") -> dict[str, Any]:
        """Wait until a pod holds the Lease, and return it."""

        def holder() -> dict[str, Any] | None:
            lease = self.cluster.get("lease", f"{NAMESPACE}.{NAME}", "-n", NAMESPACE)
            identity = lease.get("spec", {}).get("holderIdentity", "")
            pods = {
                pod["metadata"]["name"]: pod for pod in self.pods() if pod["metadata"]["name"] != other_than
            }
            return next((pod for name, pod in pods.items() if identity.startswith(name)), None)

        return eventually(holder, PATIENCE, interval=0.5, what="a leader")

    def rows(self, table: str, thread_id: str) -> int:
        query = f"SELECT count(*) FROM research.{table} WHERE thread_id = %s"
        return self.sql(query, thread_id)[0][0]

    def sql(self, query: str, *params: object) -> list[tuple[Any, ...]]:
        return self.postgres.sql(query, params or None, url=self.database_url)
