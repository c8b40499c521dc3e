"""The form's choice of sources. Its rule: a private question reaches the web only if the asker says so."""

from collections.abc import Mapping

from research_core import typed
from research_core.api import task
from research_core.api.task import Sources, TaskSpec
from research_gateway import submission
from research_gateway.multipart import FILES
from research_gateway.profiles import Profiles

USE = "sources.use"
"""The MCP servers, ticked or typed."""
WEB = "web"
"""`yes`, `no`, or empty for the web only if there is no private source."""
ATTACHED = "attached"
"""The names of files that belong to the question, one a line. No page can choose them in a browser."""
WITHOUT_FILES = "withoutFiles"


def use_of(values: Mapping[str, str]) -> list[str] | None:
    named = typed.names(values.get(USE, ""))
    if values.get(WEB) == "yes":
        return list(dict.fromkeys([task.WEB, *named]))
    return named if named or values.get(WEB) == "no" else None


def values_from(sources: Sources) -> dict[str, str]:
    """“Always” is preset only beside a private source, or a file added later would reach the web unasked."""
    values = {USE: " ".join(sources.servers)}
    if sources.use is not None:
        is_private, uses_web = bool(sources.servers or sources.documents), task.WEB in sources.use
        if uses_web == is_private:
            values[WEB] = "yes" if uses_web else "no"
    return values


def profile_choices(profiles: Profiles, chosen: str) -> dict[str, str]:
    """For a menu. One that was chosen stays in it even if it is gone, so that no other is taken unnoticed."""
    names = sorted({*profiles, *filter(None, [chosen])}, key=_default_first) if profiles else []
    return {name: name for name in names}


def servers_on_offer(profiles: Profiles) -> dict[str, tuple[str, list[str]]]:
    """By each server's name: its description, and the profiles that have it."""
    servers: dict[str, tuple[str, list[str]]] = {}
    for profile in sorted(profiles, key=_default_first):
        for name, description in profiles[profile].servers.items():
            servers.setdefault(name, (description, []))[1].append(profile)
    return servers


def faults(
    spec: TaskSpec, values: Mapping[str, str], has_files: bool, profiles: Profiles | None
) -> dict[str, str]:
    """Messages by input, for choices that cannot work or that the asker is unlikely to mean."""
    sources = spec.sources or Sources()
    is_private = has_files or bool(sources.documents or sources.servers)
    uses_web = submission.uses_web(sources, has_files=has_files)
    found = {} if profiles is None else _not_on_offer(spec.profile, sources.servers, profiles)
    if values.get(ATTACHED) and not (has_files or values.get(WITHOUT_FILES)):
        found[FILES] = "choose the files again, or tick “Ask without these files”"
    elif not (uses_web or is_private):
        found[WEB] = "there is no source to research: attach a file, choose another source, or allow the web"
    elif uses_web and values.get(WEB) == "no":
        found[USE] = "this names the web, which you have ruled out above"
    elif sources.urls and not uses_web:
        found["sources.urls"] = "these are read only with the web: choose “Always” above, or remove them"
    return found


def _default_first(profile: str) -> tuple[bool, str]:
    return profile != "default", profile


def _not_on_offer(profile: str, servers: list[str], profiles: Profiles) -> dict[str, str]:
    if profile not in profiles:
        advice = f"choose one of {', '.join(profiles)}" if profiles else "ask your cluster's admin for one"
        return {"profile": f"this namespace has no profile {profile}; {advice}"}
    if missing := [name for name in servers if name not in profiles[profile].servers]:
        others = [name for name, it in profiles.items() if set(servers) <= set(it.servers)]
        advice = f"; choose the profile {' or '.join(others)}" if others else ""
        return {USE: f"the profile {profile} has no server {', '.join(missing)}{advice}"}
    return {}
