"""Leader election on a Lease. Expiry is judged on this process's clock, so clocks need not agree."""

import asyncio
import contextlib
import logging
import math
import time

from research_core.kube.client import LEASES, ApiError, Kube, Object

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    def __init__(self) -> None:
        super().__init__("could not renew the Lease in time, so another replica may lead; exiting")


class Lease:
    def __init__(self, kube: Kube, *, namespace: str, name: str, identity: str, duration: float) -> None:
        self.contacted = False
        """Whether the API server has ever shown the Lease to this replica."""
        self._kube = kube
        self._namespace, self._name, self._identity = namespace, name, identity
        self._duration = duration
        self._interval = min(duration / 7, 2)
        self._valid_until = -math.inf
        self._seen: tuple[Object | None, float] = (None, 0)

    def require(self) -> None:
        """Call before acting: a process that wakes from a freeze may get here before `keep` notices."""
        if time.monotonic() >= self._valid_until:
            raise LeaseLost

    async def acquire(self) -> None:
        while not await self._try(timeout=self._duration / 2):  # noqa: ASYNC110 - it polls another process
            await asyncio.sleep(self._interval)

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(self._interval)
            self.require()
            await self._try(timeout=min(self._valid_until - time.monotonic(), self._duration / 3))

    async def release(self) -> None:
        """Spare the standby its wait. Call only once all work has stopped."""
        self._valid_until = -math.inf
        with contextlib.suppress(ApiError, TimeoutError):
            async with asyncio.timeout(3):
                lease = await self._kube.get(LEASES, self._namespace, self._name)
                if lease and lease["spec"].get("holderIdentity") == self._identity:
                    lease["spec"]["holderIdentity"] = ""
                    await self._kube.replace(LEASES, lease)

    async def _try(self, *, timeout: float) -> bool:
        began = time.monotonic()
        try:
            async with asyncio.timeout(timeout):
                held = await self._claim()
        except (ApiError, TimeoutError) as error:
            if not (isinstance(error, ApiError) and error.status == 409):
                log.warning("Lease: %s", str(error) or "the API server did not answer in time")
            return False
        # Stopping a third early leaves time for requests in flight to land before another leads.
        self._valid_until = began + self._duration * 2 / 3 if held else -math.inf
        return held

    async def _claim(self) -> bool:
        lease = await self._kube.get(LEASES, self._namespace, self._name)
        self.contacted = True
        spec = lease.get("spec", {}) if lease else {}
        if spec != self._seen[0]:
            self._seen = (spec, time.monotonic())
        now = self._kube.clock.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = spec | {"renewTime": now, "leaseDurationSeconds": math.ceil(self._duration)}
        if (holder := spec.get("holderIdentity")) != self._identity:
            if holder and time.monotonic() - self._seen[1] < spec.get("leaseDurationSeconds", self._duration):
                return False
            transitions = spec.get("leaseTransitions", -1) + 1
            claim |= {"holderIdentity": self._identity, "acquireTime": now, "leaseTransitions": transitions}
        if lease:
            await self._kube.replace(LEASES, lease | {"spec": claim})
        else:
            await self._kube.create(
                LEASES, self._namespace, {"metadata": {"name": self._name}, "spec": claim}
            )
        return True
