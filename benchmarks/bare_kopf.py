"""The least that any kopf operator does at start-up: list the tasks. It exits once it has seen them all."""

import os
import sys

import kopf

seen = set()


@kopf.on.event("research-operator.dev", "v1alpha1", "researchtasks")
async def note(uid: str, **_: object) -> None:
    seen.add(uid)
    if len(seen) >= int(sys.argv[1]):
        os._exit(0)


if __name__ == "__main__":
    kopf.run(clusterwide=True, standalone=True)
