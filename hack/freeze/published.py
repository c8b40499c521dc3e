"""Have the operator publish a report that uses all the Markdown that a report can hold."""

from pathlib import Path

from research_core.kube.client import CONFIG_MAPS
from tests.support.control_plane import ControlPlane
from tests.support.dumps import WEB
from tests.support.installation import Installation, install_crds
from tests.support.model import Reply
from tests.support.postgres import Postgres

_TRANSLATIONS = {
    "/ja": "アイドル状態のセッションは、設定した時間が過ぎると終了されます。既定値は 0 で、無効です。",
    "/ru": "Сервер завершает сеанс, который простаивает дольше заданного времени. Это можно отключить.",
}
_PAGES = ("/idle-session-timeout", "/idle-in-transaction", "/pgbouncer", *_TRANSLATIONS, "/lock-timeout")

# One sentence comes twice, with another source and so another verdict. The last page is never cited.
_DRAFT = """\
# How PostgreSQL ends idle sessions

## Summary

PostgreSQL ends **idle sessions** with the `idle_session_timeout` setting [1]. The default value is 0,
which *disables* the timeout [1]. Choose a value with care. The setting was added in version 99 [1].

The `idle_session_timeout` setting was added in version 14, and `idle_in_transaction_session_timeout` in
PostgreSQL 9.6 [1][2].

## Settings

| Setting | Added in | Source |
|---|--:|---|
| `idle_session_timeout` | 14 | [1] |
| `idle_in_transaction_session_timeout` | 9.6 | [2] |

```sql
SELECT (ARRAY['10min', '1h'])[1];
```

## Risks

- An open transaction holds its locks and stops vacuum from removing dead rows [2].
- PgBouncer listens on port 6432 by default [3].
  - It closes a server connection that is idle for 600 seconds [3].

1. A value without units is taken as milliseconds [1].
2. PgBouncer listens on port 6432 by default [1].

> A timeout on the server is a risk to a pooler [3].

## 他の言語

アイドル状態のセッションは、設定した時間が過ぎると終了されます [4]。既定値は 0 で、無効です [4]。

Сервер завершает сеанс, который простаивает дольше заданного времени [5].
"""
_REPLIES = {"research": Reply.calls(("web_search", {"query": "idle"})), "write": Reply.message(_DRAFT)}


def record(postgres: Postgres, folder: Path) -> None:
    with ControlPlane() as plane:
        install_crds(plane)
        with Installation(plane, postgres.create_database()) as it:
            for path, text in _TRANSLATIONS.items():
                it.web.add_page(path, text, content_type="text/plain; charset=utf-8")
            it.model.before = lambda call: _REPLIES.get(call.kind)
            # The one step goes on a search, and running out gives the report its Unanswered section.
            name = it.create(sources={"urls": [it.web.url + path for path in _PAGES]}, budget={"steps": 1})
            files = it.get(it.wait(name, "Partial")["report"]["configMap"], CONFIG_MAPS)["data"]
    folder.mkdir(parents=True)
    for file, text in files.items():
        (folder / file).write_text(text.replace(it.web.url, WEB), encoding="utf-8")
