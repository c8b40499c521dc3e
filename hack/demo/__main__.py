"""Choose a model and a place to run, download what they need, and run the example task."""

import os
import sys

from hack.demo import on_cluster, profiles, without_cluster
from hack.demo.console import DemoError, say
from hack.demo.profiles import Choice
from tests.support import tools
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.processes import run

TASK = tools.ROOT / "examples" / "task.yaml"
WITH_CLUSTER = tools.ROOT / "hack" / "with-cluster"


def why_no_cluster(choice: Choice) -> str | None:
    answer = run(WITH_CLUSTER, "--which", check=False)
    if answer.returncode:
        return answer.stderr.removeprefix("error: ").strip()
    if choice is Choice.ENDPOINT and answer.stdout.strip() == "node":
        return "without Docker the cluster has no route to your endpoint or the web."
    return None


def demonstrate(choice: Choice, cluster: Cluster | None) -> None:
    host = cluster.host if cluster else "127.0.0.1"
    say(profiles.describe(choice))
    with Postgres(host) as postgres, profiles.serve(choice, host) as profile:
        if cluster:
            on_cluster.run(cluster, TASK, profile, postgres.create_database())
        else:
            without_cluster.run(TASK, profile, postgres.create_database())
    if choice is Choice.SCRIPTED:
        say("That report came from the stand-in model, not from a language model.")


def main() -> None:
    tools.add_to_path()
    choice = profiles.choose()
    if "CLUSTER_HOST" in os.environ:
        demonstrate(choice, Cluster())
        return
    # Downloads come first: the node without Docker has no network.
    choice = profiles.prepare(choice)
    if reason := why_no_cluster(choice):
        say(f"Running WITHOUT KUBERNETES, through `research-runner local`: {reason}")
        demonstrate(choice, None)
        return
    os.execve(
        WITH_CLUSTER, [WITH_CLUSTER, sys.executable, "-m", "hack.demo"], {**os.environ, "MODEL": choice}
    )


if __name__ == "__main__":
    try:
        main()
    except (DemoError, tools.MissingToolError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
