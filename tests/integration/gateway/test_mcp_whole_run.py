"""/mcp in front of the real operator and runner, with a stand-in model and web."""

import asyncio
import re
import sys

from tests.integration.gateway.harness import EDIT, Gateway, Team
from tests.integration.gateway.mcp_client import connected
from tests.support.processes import run
from tests.support.tools import ROOT


async def test_the_manuals_example_prints_a_report_that_can_be_followed_up(installation, tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/gateway-mcp.md").read_text("utf-8"), re.DOTALL
    )
    team = Team(installation.plane, installation.namespace)
    token = team.token(*EDIT)
    team.admin.close()
    with Gateway(installation.plane.kubeconfig, tmp_path) as gateway:
        env = {"URL": f"{gateway.url}/mcp", "TOKEN": token}
        printed = (await asyncio.to_thread(run, sys.executable, "-c", example, env=env)).stdout
        async with connected(gateway, token) as call:
            (first,) = (await call("list_research"))["tasks"]
            report = await call("get_report", name=first["name"], passages=True)
            assert printed == report["markdown"] + "\n"
            assert len(report["claims"]) == report["counts"]["total"] > 0
            assert all(claim["passages"] for claim in report["claims"])

            name = (await call("ask_follow_up", name=first["name"], question="Which version added it?"))[
                "name"
            ]
            while (state := await call("get_research", name=name, waitSeconds=25))["underWay"]:
                pass
            assert (state["phase"], state["usage"]["tokens"] > 0) == ("Succeeded", True)
            assert (await call("get_report", name=name))["markdown"].startswith("# Which version added it?")
