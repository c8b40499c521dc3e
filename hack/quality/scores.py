"""What a scorer is asked for, and the table of its answers under the reports' real names."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, field_validator

from hack.demo.console import DemoError

SAMPLED_CITATIONS = 8
MEASURES = {
    "comprehensiveness": "how fully it covers what matters to the question, in the detail that it needs.",
    "insight": "how far it goes beyond listing facts, to weigh them and reach useful conclusions.",
    "following_instructions": "how closely it gives what the question asks for, in content, form and length.",
    "readability": "how easily the asker can follow its structure and prose, and find what they need.",
    "trustworthiness": "how accurate it is, how well sources back its claims, and how open about doubt.",
}


class Citation(BaseModel):
    holds: bool


class Scoring(BaseModel):
    """One scorer's view of one report."""

    scores: dict[str, Annotated[float, Field(ge=1, le=10)]]
    citations: list[Citation]

    @field_validator("scores")
    @classmethod
    def _has_every_measure(cls, scores: dict[str, float]) -> dict[str, float]:
        if scores.keys() != MEASURES.keys():
            raise ValueError(f"must have exactly {', '.join(MEASURES)}")
        return scores


def key_file(folder: Path) -> Path:
    """Beside the folder, so that its scorer does not see it."""
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.key.json")


def table(folders: Sequence[Path]) -> str:
    by_name: dict[str, list[Scoring]] = {}
    for folder in folders:
        for name, scoring in _unblinded(folder).items():
            by_name.setdefault(name, []).append(scoring)
    names = sorted(by_name)
    columns = [by_name[name] for name in names]
    rows = [["", *names], ["---", *["--:"] * len(names)]]
    for measure in MEASURES:
        means = (mean(it.scores[measure] for it in column) for column in columns)
        rows.append([measure.replace("_", " ").capitalize(), *(f"{it:.1f}" for it in means)])
    checked = [[citation.holds for it in column for citation in it.citations] for column in columns]
    rows.append(["Sampled citations that hold", *(f"{sum(it)} of {len(it)}" for it in checked)])
    rows.append(["Scorings", *(str(len(column)) for column in columns)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _unblinded(folder: Path) -> dict[str, Scoring]:
    file = folder / "scores.json"
    try:
        key = json.loads(key_file(folder).read_bytes())
        scorings = TypeAdapter(dict[str, Scoring]).validate_json(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DemoError(f"{file} cannot be used: {error}") from None
    if scorings.keys() != key.keys():
        raise DemoError(f"{file} must score exactly {', '.join(key)}.")
    return {name: scorings[letter] for letter, name in key.items()}
