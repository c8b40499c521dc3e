"""Dump the thread that each scenario leaves, with what this release then does to finish it."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hack.freeze.scenarios import SCENARIOS
from tests.support import dumps, releases
from tests.support.local import Local
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.web import StandInWeb


def record(postgres: Postgres, folder: Path) -> None:
    folder.mkdir(parents=True)
    for scenario in SCENARIOS:
        file = folder / f"{scenario.__name__.replace('_', '-')}.json"
        with _local(postgres) as local:
            scenario(local)
            dump = dumps.take(local) | {
                "task": {"name": local.name, "spec": local.spec},
                "model": {"pages": local.model.pages, "parallel": local.model.parallel},
            }
        file.write_text(dumps.as_text(dump))
        with _local(postgres) as local:
            dump["ending"] = _ending(local, file)
        file.write_text(dumps.as_text(dump))


def _ending(local: Local, file: Path) -> dict[str, Any]:
    dump = releases.open_run(local, file)
    _, evidence, reason = releases.resume(local)
    drafts = " ".join(row["body"]["text"] for row in dump["tables"]["transcript"] if row["kind"] == "writing")
    claims = [claim["text"] for claim in json.loads(evidence)["claims"]]
    return {
        "reason": reason,
        # The first release mended by writing again, so the two count as one kind.
        "modelCalls": Counter("write" if kind == "mend" else kind for kind in local.model.kinds()),
        "keptClaims": [claim for claim in claims if claim.rstrip(".") in drafts],
    }


@contextmanager
def _local(postgres: Postgres) -> Iterator[Local]:
    with tempfile.TemporaryDirectory() as folder, StandInModel() as model, StandInWeb() as web:
        yield Local(Path(folder), postgres.create_database(), model, web)
