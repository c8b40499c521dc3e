"""Anyone who may edit ConfigMaps can spoil a published file."""

import base64
from unittest.mock import AsyncMock

import pytest

from research_cli.errors import as_failure
from research_core.api.task import ResearchTask
from research_core.kube.artifacts import DamagedFileError
from research_core.kube.tasks import Tasks
from research_gateway import problems

TASK = ResearchTask.model_validate(
    {
        "metadata": {"name": "why"},
        "spec": {"prompt": "Why?"},
        "status": {"phase": "Succeeded", "report": {"configMap": "why", "bytes": 1, "sha256": "0"}},
    }
)


@pytest.mark.parametrize(
    "config_map",
    [
        {"data": {"evidence.json": '{"claims": ['}},
        {"binaryData": {"evidence.json.gz": base64.b64encode(b"not gzip").decode()}},
    ],
)
async def test_the_plugin_and_the_gateway_name_a_damaged_file(config_map):
    stand_in_kube = AsyncMock(**{"get.return_value": config_map})
    with pytest.raises(DamagedFileError, match=r"^evidence\.json(\.gz)? is damaged") as raised:
        await Tasks(stand_in_kube, "team").evidence(TASK)
    assert str(as_failure(raised.value)) == str(raised.value)
    assert problems.of(raised.value).status == 502
