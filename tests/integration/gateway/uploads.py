"""For the tests of files: an account that may upload, and what a task's ConfigMaps hold."""

import base64
import secrets

from research_core.api.names import UPLOAD_LABEL
from research_core.kube import uploads
from tests.integration.gateway.harness import EDIT, PATIENCE, Team
from tests.support.processes import eventually

MIB = 2**20


def uploader_token(team: Team) -> str:
    """With the rights that docs/documents.md lists."""
    name = f"uploader-{secrets.token_hex(3)}"
    token = team.token(*EDIT, name=name)
    role = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{team.namespace}/roles/{name}"
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create", "list", "delete"]}
    team.send("PATCH", role, {"rules": [*team.send("GET", role)["rules"], rule]})
    as_them = {"Authorization": f"Bearer {token}"}
    eventually(lambda: team.admin.get(f"{team.core}/configmaps", headers=as_them).is_success, PATIENCE)
    return token


def parts(team: Team) -> dict[str, dict]:
    found = team.send("GET", f"{team.core}/configmaps?labelSelector={UPLOAD_LABEL}")["items"]
    return {it["metadata"]["name"]: it for it in found}


def files_of(team: Team, task: str) -> list[tuple[str, bytes]]:
    """Each uploaded file's name and content, from parts that the task owns."""
    stored, files = parts(team), []
    for document in team.specs()[task].get("sources", {}).get("documents", []):
        if uploads.is_upload(document["configMap"]):
            first = stored[document["configMap"]]["metadata"]
            pieces = [stored[name] for name in uploads.parts_of(first)]
            assert {it["metadata"]["ownerReferences"][0]["name"] for it in pieces} == {task}
            content = b"".join(base64.b64decode(it["binaryData"][uploads.KEY] or "") for it in pieces)
            files.append((first["annotations"][uploads.NAME_ANNOTATION], content))
    return files


def fill_namespace(team: Team, mebibytes: int) -> None:
    """The room is counted from what the parts say of themselves, so these can be empty."""
    for number in range(mebibytes):
        metadata = {"name": f"full-{number}", "labels": {UPLOAD_LABEL: "true"}}
        team.send("POST", f"{team.core}/configmaps", {"metadata": metadata})
