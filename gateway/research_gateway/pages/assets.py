"""The stylesheet, the script and the icon."""

from hashlib import sha256
from importlib.resources import files

from fastapi import APIRouter, Response

from research_core.report import STYLESHEET
from research_gateway.problems import Problem


def _read(name: str) -> str:
    return (files("research_gateway.pages") / "static" / name).read_text("utf-8")


_STYLES = ("frame.css", "task.css", "changes.css", "watches.css")
_ASSETS = {
    "style.css": ("text/css", "\n".join([STYLESHEET, *map(_read, _STYLES)])),
    "form.js": ("text/javascript", _read("form.js")),
    "page.js": ("text/javascript", _read("page.js")),
    "icon.svg": ("image/svg+xml", _read("icon.svg")),
}
_VERSION = sha256(repr(_ASSETS).encode()).hexdigest()[:12]

router = APIRouter()


def url(name: str) -> str:
    return f"/static/{name}?v={_VERSION}"


@router.get("/static/{name}")
async def asset(name: str, v: str = "") -> Response:
    if name not in _ASSETS:
        raise Problem(404, "there is no such file")
    media_type, content = _ASSETS[name]
    # During an upgrade an old pod may be asked for the new version; that answer must not be kept.
    headers = {"Cache-Control": "max-age=31536000, immutable"} if v == _VERSION else {}
    return Response(content, media_type=media_type, headers=headers)
