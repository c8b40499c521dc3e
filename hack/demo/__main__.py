"""Choose a model and a place to run, download what they need, and run the example task.

With --shell, install the chart and hand over a shell in place of the task.
"""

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
WANTS_SHELL = "--shell" in sys.argv[1:]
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
            on_cluster.install(cluster, profile, postgres.create_database())
            if WANTS_SHELL:
                on_cluster.open_shell()
                return
            on_cluster.run(cluster, TASK)
        else:
            without_cluster.run(TASK, profile, postgres.create_database())
    if choice is Choice.SCRIPTED:
        say("That report came from the stand-in model, not from a language model.")


def main() -> None:
    tools.add_to_path()
    choice = profiles.choose()
    if WANTS_SHELL and choice is Choice.SMALL and not os.environ.get("MODEL"):
        choice = Choice.SCRIPTED  # the small model's template and grammar fit only the example task
    if "CLUSTER_HOST" in os.environ:
        demonstrate(choice, Cluster())
        return
    # Downloads come first: the node without Docker has no network.
    choice = profiles.prepare(choice)
    if reason := why_no_cluster(choice):
        if WANTS_SHELL:
            raise DemoError(f"{reason} To use a cluster of your own, see docs/install.md.")
        say(f"Running WITHOUT KUBERNETES, through `research-runner local`: {reason}")
        demonstrate(choice, None)
        return
    command = [WITH_CLUSTER, sys.executable, "-m", "hack.demo", *sys.argv[1:]]
    os.execve(WITH_CLUSTER, command, {**os.environ, "MODEL": choice})


if __name__ == "__main__":
    try:
        main()
    except (DemoError, tools.MissingToolError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
