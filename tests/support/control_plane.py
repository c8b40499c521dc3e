"""A real etcd and kube-apiserver on loopback, with RBAC and no node. Needs no root."""

import json
import secrets
import shutil
import ssl
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import httpx

from tests.support import certificates
from tests.support.kubectl import Kubernetes
from tests.support.processes import Process, free_port, run
from tests.support.tools import require

HOST = "127.0.0.1"
# The node controllers stay off: they would delete the pods whose status a test writes by hand.
CONTROLLERS = "garbagecollector,namespace,resourcequota,clusterrole-aggregation,serviceaccount"


class ControlPlane(Kubernetes):
    """Use as a context manager, or call `start` and `close`. `kubeconfig` is the admin's.

    Setting things up goes over HTTP, since one call of kubectl costs as much CPU as many a whole test.
    """

    def __init__(self, *, controllers: bool = False) -> None:
        require("etcd")  # fail before anything is left on disk
        require("kube-apiserver")
        self.folder = Path(tempfile.mkdtemp(prefix="control-plane-"))
        self.host = HOST
        self.port = free_port()
        self.url = f"https://{HOST}:{self.port}"
        self.token = secrets.token_hex(16)
        self._with_controllers = controllers
        self._etcd_url = f"http://{HOST}:{free_port()}"
        self._tls = certificates.issue(self.folder, HOST)
        self.ca_file = self._tls.ca
        self._processes: dict[str, Process] = {}
        self._api = self.client()
        super().__init__(self.write_kubeconfig(self.token))

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Self:
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        run(require("openssl"), "genrsa", "-out", self.folder / "accounts.key", "2048")
        peer_url = f"http://{HOST}:{free_port()}"
        self._spawn(
            "etcd",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )
        self.start_api_server()
        if self._with_controllers:
            self.start_controllers()
        return self

    def close(self) -> None:
        for process in reversed(self._processes.values()):
            process.kill()
        self._api.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start_api_server(self) -> None:
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",  # it refuses a loopback address
            f"--tls-cert-file={self._tls.certificate}",
            f"--tls-private-key-file={self._tls.key}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/16",
            # Without the controllers a namespace has no default account, and this plugin refuses its pods.
            "--disable-admission-plugins=ServiceAccount",
        ).wait_until(self._ready, timeout=180)

    def stop_api_server(self) -> None:
        """Kill the API server. Its objects stay in etcd."""
        self._processes["kube-apiserver"].kill()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def start_controllers(self) -> None:
        """Start garbage collection, namespace deletion, quotas and role aggregation, if they are not running.

        They find a new CRD only every 30 s, so install CRDs first.
        """
        if "kube-controller-manager" not in self._processes:
            self._spawn(
                "kube-controller-manager",
                f"--kubeconfig={self.kubeconfig}",
                f"--controllers={CONTROLLERS}",
                "--leader-elect=false",
                "--secure-port=0",
            ).wait_until(lambda: self._has("/api/v1/namespaces/default/serviceaccounts/default"), timeout=120)

    def client(self) -> httpx.Client:
        """A new client with the admin's token."""
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"},
            verify=ssl.create_default_context(cafile=self.ca_file),
            trust_env=False,
            timeout=60,
            limits=httpx.Limits(max_connections=None),
        )

    def resources(self, api_version: str) -> dict[str, dict[str, Any]]:
        """What discovery says of each kind that is served."""
        response = self._api.get(_root(api_version))
        found = [] if response.status_code == 404 else _answer(response)["resources"]
        return {it["kind"]: it for it in found if "/" not in it["name"]}

    def apply(self, *objects: Mapping[str, Any], namespace: str = "") -> None:
        """As `kubectl apply --server-side --force-conflicts`."""
        for body in objects:
            path, metadata = _root(body["apiVersion"]), body["metadata"]
            resource = self.resources(body["apiVersion"])[body["kind"]]
            if resource["namespaced"]:
                path += f"/namespaces/{metadata.get('namespace') or namespace or 'default'}"
            response = self._api.patch(
                f"{path}/{resource['name']}/{metadata['name']}",
                params={"fieldManager": "tests", "force": "true"},
                headers={"Content-Type": "application/apply-patch+yaml"},
                content=json.dumps(body, ensure_ascii=False),
            )
            _answer(response)

    def token_for(self, service_account: str, namespace: str = "default") -> str:
        """A token of an existing service account."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        return _answer(self._api.post(path, json={"spec": {"expirationSeconds": 86400}}))["status"]["token"]

    def kubeconfig_for(self, service_account: str, namespace: str = "default") -> Path:
        return self.write_kubeconfig(self.token_for(service_account, namespace), namespace=namespace)

    def write_kubeconfig(self, token: str, *, namespace: str = "default", server: str = "") -> Path:
        """Write a kubeconfig for any token; `server` can be the URL of a proxy on loopback."""
        cluster = {"server": server or self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}
            ],
            "current-context": "test",
        }
        path = self.folder / f"kubeconfig-{secrets.token_hex(4)}"
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path

    def _await_service_account(self, namespace: str) -> None:
        """Nothing to wait for: this API server admits pods without one."""

    def _spawn(self, program: str, *args: str) -> Process:
        process = Process([require(program), *args], self.folder / f"{program}.log", cwd=self.folder)
        self._processes[program] = process
        return process

    def _ready(self) -> bool:
        return self._has("/readyz") and self._has("/api/v1/namespaces/default")

    def _has(self, path: str) -> bool:
        try:
            return self._api.get(path, timeout=5).is_success
        except httpx.TransportError:
            return False


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _answer(response: httpx.Response) -> dict[str, Any]:
    assert response.is_success, response.text
    return response.json()
