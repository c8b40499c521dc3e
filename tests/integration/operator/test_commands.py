"""The research-operator command's errors and its two short jobs."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support import warm
from tests.support.processes import free_port


def operator(*arguments, **env):
    return warm.OPERATOR.run(*arguments, env=env)


def test_crds_prints_both_definitions():
    documents = yaml.safe_load_all(operator("crds").stdout)
    assert {it["spec"]["names"]["kind"] for it in documents} == {"ResearchTask", "ResearchSchedule"}


def test_eight_migrations_at_once_all_succeed(database_url):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: operator("migrate", DATABASE_URL=database_url), range(8)))
    assert [done.returncode for done in results] == [0] * 8, [done.stderr for done in results]


@pytest.mark.parametrize(
    ("config", "url", "complaint"),
    [
        ("runnerImage: x\nreplica: 2", "postgresql://u:p@127.0.0.1/d", "replica: unknown field"),
        ("{", "postgresql://u:p@127.0.0.1/d", "while parsing"),
        ("runnerImage: x", "", "set DATABASE_URL"),
        ("runnerImage: x", "postgresql://u:hunter@2@127.0.0.1/d", "percent-encoded"),
    ],
)
def test_bad_input_is_one_line(tmp_path, config, url, complaint):
    (tmp_path / "config.yaml").write_text(config)
    done = operator("migrate", "--config", tmp_path / "config.yaml", DATABASE_URL=url)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert complaint in line
    assert "hunter" not in line


def test_a_kubeconfig_that_is_missing_is_one_line(tmp_path, database_url):
    (tmp_path / "config.yaml").write_text(json.dumps({"runnerImage": "x"}))
    arguments = (
        "run",
        "--config",
        tmp_path / "config.yaml",
        "--host",
        "127.0.0.1",
        "--port",
        str(free_port()),
    )
    done = operator(*arguments, DATABASE_URL=database_url, KUBECONFIG=str(tmp_path / "missing"))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "config" in line
