"""The cluster that the flags and the kubeconfig choose. Nothing connects until it is needed."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from research_cli.errors import TIMED_OUT, Failure

if TYPE_CHECKING:
    from research_core.kube.tasks import Tasks


class Cluster(contextlib.AsyncExitStack):
    def __init__(
        self, *, namespace: str | None = None, context: str | None = None, kubeconfig: str | None = None
    ) -> None:
        super().__init__()
        self.namespace, self.context, self.kubeconfig = namespace, context, kubeconfig
        self.interrupt_message = ""
        """What to say if the user interrupts."""
        self._tasks: Tasks | None = None

    def command(self, *words: str) -> str:
        """A command to suggest, with the flags that make it reach this same place."""
        flags = {"-n": self.namespace, "--context": self.context, "--kubeconfig": self.kubeconfig}
        given = [word for flag, value in flags.items() if value for word in (flag, value)]
        return shlex.join(["kubectl", "research", *words, *given])

    @contextlib.asynccontextmanager
    async def waiting(self, timeout: float | None, advice: str) -> AsyncIterator[None]:
        """Bound a wait. If it times out or is interrupted, `advice` says how to take it up again."""
        import asyncio

        self.interrupt_message = advice
        try:
            async with asyncio.timeout(timeout or None):
                yield
        except TimeoutError:
            raise Failure(f"timed out. {advice}", TIMED_OUT) from None
        self.interrupt_message = ""

    async def tasks(self) -> Tasks:
        return self._tasks or await self.log_in()

    async def log_in(self) -> Tasks:
        """Read the kubeconfig afresh, which also runs its credential plugin again."""
        from research_core.kube.client import Kube
        from research_core.kube.credential_plugin import CredentialPluginError
        from research_core.kube.tasks import Tasks

        files = self.kubeconfig or os.environ.get("KUBECONFIG")
        default = "~/.kube/config"
        if not _exists(files or default):
            if files or "KUBERNETES_SERVICE_HOST" not in os.environ:
                raise Failure(f"no kubeconfig at {files or default}: give --kubeconfig, or set KUBECONFIG")
        else:
            files = files or default  # as for kubectl, it comes before a pod's service account

        try:
            kube = await self.enter_async_context(Kube.connect(kubeconfig=files, context=self.context))
        except CredentialPluginError as error:
            raise Failure(str(error)) from error
        except Exception as error:  # the loader meets a malformed file with any kind of exception
            raise Failure(f"cannot use the kubeconfig {files or ''}: {self._problem(error)}") from error
        self._tasks = Tasks(kube, self.namespace or kube.namespace)
        return self._tasks

    def _problem(self, error: Exception) -> str:
        import yaml

        if isinstance(error, yaml.YAMLError):  # its message quotes the file, which holds credentials
            return "it is not valid YAML"
        if isinstance(error, TypeError | AttributeError | LookupError):
            return "it is empty or malformed"
        if self.context and f"with name {self.context} in" in str(error):
            return f"it has no context named {self.context}"
        if "current-context" in str(error):
            return "it has no current context: give --context"
        return str(error).removeprefix("Invalid kube-config file. ")


def _exists(files: str) -> bool:
    return any(Path(file).expanduser().exists() for file in files.split(os.pathsep) if file)
