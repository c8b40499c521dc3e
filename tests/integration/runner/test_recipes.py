"""The SQL recipes in the docs, run on a real thread."""

import re
from decimal import Decimal
from pathlib import Path

DOC = Path(__file__).parents[3] / "docs" / "sql.md"


def test_each_recipe_answers_its_question(local):
    local.name = "idle-sessions"
    local.profile["model"]["price"] = {"input": "2", "output": "8"}
    done = local.run_here()
    blocks = re.findall(r"```sql\n(.*?)```", DOC.read_text(), re.DOTALL)
    steps, pages, claims, calls, costs = (local.sql(block) for block in blocks)
    assert [row[-1] for row in steps] == re.findall(r"step \d+: (?!checked|The report)(.*)", done.log)
    assert [(url, intact) for url, _, intact in pages] == [(s["url"], True) for s in done.evidence["sources"]]
    assert [row[:2] for row in claims] == [
        (claim["verdict"], claim["text"]) for claim in done.evidence["claims"]
    ]
    assert [row[1] for row in calls] == local.model.kinds()
    assert costs == [("default", 1, sum(local.model.billed), Decimal(done.status["usage"]["cost"]))]
