"""A task's login to Postgres: a role of its own or the operator's, in a Secret that the task owns."""

import asyncio
import hmac
import secrets
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from research_core.api.task import ResearchTask
from research_core.kube.client import SECRETS, ApiError
from research_core.store import roles
from research_core.store.database import Conn, parse_url
from research_operator.context import Context
from research_operator.task import manifests

# These name files in the operator's pod.
_LOCAL_SETTINGS = {"passfile", "service", "sslcert", "sslkey", "sslpassword", "sslcrl", "sslcrldir"}


def ca_file(database_url: str) -> Path | None:
    path = parse_url(database_url).get("sslrootcert", "system")
    return None if path == "system" else Path(path)


async def login_of(context: Context, thread_id: str) -> dict[str, Any]:
    """The connection settings of a thread's runners. With no login on record, the password is useless."""
    operator = parse_url(context.database_url)
    if context.settings.isolation == "shared":
        return operator

    async def work(conn: Conn) -> dict[str, Any]:
        salt = await roles.salt_of(conn, thread_id) or secrets.token_hex()
        # Neither a copy of the database nor the operator's password alone gives it away.
        password = hmac.new(operator.get("password", "").encode(), salt.encode(), "sha256").hexdigest()
        return {
            "user": await roles.login_name(conn, thread_id),
            "password": password,
            "dbname": conn.info.dbname,
        }

    return operator | await context.database.run(work)


async def issue(context: Context, task: ResearchTask) -> None:
    """The same login each time, since an earlier runner may still be finishing its step with it.

    Raises CannotIsolate if Postgres refuses the role.
    """
    thread_id = task.metadata.uid
    await context.database.run(partial(roles.record_login, thread_id=thread_id))
    settings = await login_of(context, thread_id)
    if context.settings.isolation == "role":
        await context.monitor.roles.create(context.database, thread_id, settings["password"])
    ca = None
    if path := ca_file(context.database_url):
        ca = await asyncio.to_thread(path.read_text)
        settings["sslrootcert"] = str(manifests.CA_PATH)
    secret = manifests.secret(task, url=url_of(settings), ca=ca)
    try:
        await context.kube.create(SECRETS, task.metadata.namespace, secret)
    except ApiError as error:
        # A full quota answers before the name is looked at, though the Secret may well exist.
        if error.status not in (403, 409):
            raise
        try:
            await context.kube.replace(SECRETS, secret)
        except ApiError as second:
            raise (error if second.status == 404 else second) from None


async def revoke(context: Context, *, namespace: str, name: str, uid: str) -> None:
    await context.database.run(partial(roles.lock_out, thread_id=uid))
    try:
        await context.kube.delete(SECRETS, namespace, manifests.secret_name(name, uid))
    except ApiError as error:
        if error.status != 403:  # a deleted namespace takes the operator's Role with it, and the Secret too
            raise
    await context.database.run(partial(roles.drop, thread_id=uid))


def url_of(settings: dict[str, Any]) -> str:
    rest = {key: str(value) for key, value in settings.items() if key not in _LOCAL_SETTINGS}
    login = ":".join(quote(rest.pop(key, ""), safe="") for key in ("user", "password"))
    database = quote(rest.pop("dbname", ""), safe="")
    address = ""
    if not set(rest.get("host", "/")) & set(",:/"):  # several hosts, IPv6 and sockets stay in the query
        address = ":".join(filter(None, (rest.pop("host"), rest.pop("port", ""))))
    query = urlencode(rest, quote_via=quote, safe="/")
    return f"postgresql://{login}@{address}/{database}" + (f"?{query}" if query else "")
