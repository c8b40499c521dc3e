"""Files as people save and type them."""

import pytest

from research_core.api.budget import Budget
from research_core.api.profile import Profile
from research_runner.local.inputs import BadInput, read

TASK = """apiVersion: research-operator.dev/v1alpha1
kind: ResearchTask
metadata: {name: cafe}
spec:
  prompt: |
    Où est le café?
    Et quand?
"""
PROFILE = "model: {baseURL: 'http://127.0.0.1/v1', name: m, price: {input: 0.1, output: '0.40'}}\n"


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://127.0.0.1/unused")

    def load(task, profile=PROFILE):
        (tmp_path / "task.yaml").write_bytes(task if isinstance(task, bytes) else task.encode())
        (tmp_path / "profile.yaml").write_text(profile)
        return read(tmp_path / "task.yaml", tmp_path / "profile.yaml", None)

    return load


@pytest.mark.parametrize(
    "task",
    [
        TASK.replace("\n", "\r\n"),
        TASK.encode("utf-8-sig"),
        TASK.encode("utf-16"),
        TASK.rstrip(),
        TASK.replace("é", "e\u0301"),
        f"---\n{TASK}---\n",
        f"{TASK}  budget:\n  outline:\n  sources: {{}}\n  depth: quick\n",
        f"{TASK}  budget: {{cost: 0.5}}\nstatus: {{phase: Failed}}\n",
    ],
)
def test_other_forms_of_a_task_are_the_same_thread(job, task):
    assert job(task).thread_id == job(TASK).thread_id


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (TASK.encode("cp1252"), "not UTF-8"),
        (TASK + "  prompt: again\n", "line 8: `prompt` is given twice"),
        (TASK + "\tdepth: deep\n", "line 8"),
        (f"{TASK}---\n{TASK}", "2 documents"),
        (TASK.replace(": ", ":\xa0", 1), "no-break spaces"),
        ("", "0 documents"),
        (TASK.replace("ResearchTask", "Pod"), "kind"),
        (TASK + "  budget: {cost: '0,50'}\n", "spec.budget.cost: must be an amount"),
        (TASK + "#" * 300_000, "larger than"),
        (
            "a0: &a0 [1, 2]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "more than",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_task_names_the_cause(job, task, message):
    with pytest.raises(BadInput, match=message):
        job(task)


def test_whole_helm_values_are_not_a_profile(job):
    with pytest.raises(BadInput, match="give one profile"):
        job(TASK, "profiles: {default: {}}")


def test_a_budget_is_filled_from_defaults_and_kept_within_limits():
    profile = Profile.model_validate(
        {
            "model": {"baseURL": "http://127.0.0.1/v1", "name": "m", "price": {"input": "1", "output": "1"}},
            "defaults": {"budget": {"steps": 7}},
            "limits": {"budget": {"tokens": 5000, "cost": "2", "time": "1h"}},
        }
    )
    assert profile.budget_for(None) == Budget(steps=7, tokens=5000, cost="2", time="30m")
    assert profile.budget_for(Budget(steps=900, time="60m")) == Budget(
        steps=900, tokens=5000, cost="2", time="60m"
    )
    assert profile.refusal(Budget(cost="2.00", time="60m")) is None
    assert "budget.time (1h1s)" in profile.refusal(Budget(time="1h1s"))
