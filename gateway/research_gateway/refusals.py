"""Say why the cluster refused a request, and what to do about it.

Missing rights, a full quota and a policy's denial can all be a 403 with the reason `Forbidden`, so only the
API server's message tells them apart.
"""

import re

from research_core.kube.client import CONFIG_MAPS, SCHEDULES, TASKS, ApiError

_DENIAL = re.compile(
    r"""(?:ValidatingAdmissionPolicy '(?P<policy>[^']*)'(?: with binding '[^']*')? denied request"""
    r"""|admission webhook "(?P<webhook>[^"]*)" denied the request)(?:: (?P<reason>.+))?"""
)
_WEBHOOK_DOWN = re.compile('failed calling webhook "([^"]*)"')
_NO_RIGHT = re.compile(
    r'User "(?P<user>.*?)" cannot (?P<verb>\w+) resource "(?P<resource>[^"]*)" in API group "[^"]*"'
    r' in the namespace "(?P<namespace>[^"]*)"'
)
_QUOTA = re.compile(r"exceeded quota: (?P<name>[^,]+),.* limited: (?P<limits>\S+)")
_TERMINATING = re.compile(r"in namespace (\S+) because it is being terminated")

_READING = ("get", "list", "watch")
_DOING = {"get": "read", "create": "start", "patch": "change"}
_DOING_TO_WATCHES = {"create": "watch reports", "patch": "pause or resume watches", "delete": "end watches"}
_NOUNS = {TASKS.plural: "task", SCHEDULES.plural: "watch"}
_UNCHANGED = "Nothing was started or changed."


def explain(error: ApiError) -> str | None:
    """None for an error of any other kind."""
    message = str(error)
    # An upload that was refused halfway has a note on what is left of it.
    outcome = " ".join(getattr(error, "__notes__", [_UNCHANGED]))
    if found := _DENIAL.search(message):  # first, since its reason may quote any of the others
        return _denied(found["policy"] or found["webhook"], found["reason"], outcome)
    if error.status == 500 and (found := _WEBHOOK_DOWN.search(message)):
        return (
            f"the cluster's admission webhook {found[1]} does not answer. {outcome} "
            "Try again shortly, and tell your cluster's admin if it lasts."
        )
    if error.status == 404 and error.details.get("kind") == "namespaces":
        return missing_namespace(error.details.get("name", ""), outcome)
    noun, name = _NOUNS.get(error.details.get("kind", "")), error.details.get("name")
    if error.status == 404 and noun and name:
        return f"the {noun} {name} was not found in this namespace; it may have been deleted."
    if error.status != 403:
        return None
    if found := _NO_RIGHT.search(message):
        return missing_right(**found.groupdict(), outcome=outcome)
    if found := _QUOTA.search(message):
        return _full_quota(found["name"], found["limits"], outcome)
    if found := _TERMINATING.search(message):
        return terminating_namespace(found[1], outcome)
    return _sentences(
        f"the cluster refused this: {message.rpartition('is forbidden: ')[2].rstrip('.')}.",
        outcome,
        "Show this message to your cluster's admin.",
    )


def missing_right(user: str, verb: str, resource: str, namespace: str, outcome: str = "") -> str:
    reading = verb in _READING
    role = "view" if reading else "edit"
    if resource == TASKS.plural:
        doing = f"{_DOING.get(verb, verb)} tasks"
        remedy = f"that right, which is in the chart's {role} role"
        if reading:  # the cluster does not tell a stranger whether a namespace exists
            remedy += ", or choose another namespace"
    elif resource == SCHEDULES.plural:
        doing = _DOING_TO_WATCHES.get(verb, "see watches")
        remedy = f"that right, which is in the chart's {role} role"
    elif resource == CONFIG_MAPS.plural and verb == "get":
        doing, remedy = "read reports", "that right: reports and histories are kept in ConfigMaps"
    elif resource == CONFIG_MAPS.plural:
        doing, reading = "attach files", False  # an upload also lists them, to see that there is room
        remedy = "the rights to create, list and delete configmaps, or ask your question without files"
    else:
        doing, remedy = "do this", "that right"
    return _sentences(
        f"you may not {doing} in the namespace {namespace}:",
        f"{user} lacks the right to {verb} {resource} there.",
        "" if reading else outcome,
        f"Ask your cluster's admin for {remedy}.",
    )


def missing_namespace(name: str, outcome: str = "") -> str:
    remedy = "Check its name, or ask your cluster's admin to create it."
    return _sentences(f"the namespace {name} does not exist.", outcome, remedy)


def terminating_namespace(name: str, outcome: str = "") -> str:
    remedy = "Choose another namespace."
    return _sentences(f"the namespace {name} is being deleted, and takes no new tasks.", outcome, remedy)


def _denied(rule: str, reason: str | None, outcome: str) -> str:
    if not reason:
        return f"the cluster's policy {rule} refused this, and gave no reason. {outcome} Ask its admin why."
    return (
        f"the cluster's policy {rule} refused this: “{reason}”. {outcome} "
        "Change what it objects to, or ask your cluster's admin about the policy."
    )


def _full_quota(name: str, limits: str, outcome: str) -> str:
    resource, _, most = limits.partition(",")[0].partition("=")
    if CONFIG_MAPS.plural in resource:
        counted, remedy = "ConfigMaps, which hold files and reports", "Attach fewer files, delete old tasks"
    elif SCHEDULES.plural in resource:
        counted, remedy = "schedules, which watches are", "End a watch"
    else:
        counted, remedy = "tasks" if TASKS.plural in resource else resource, "Delete old tasks"
    return (
        f"the namespace's quota {name} is full: it has a limit of {most} on {counted}. {outcome} "
        f"{remedy}, or ask your cluster's admin to raise the quota."
    )


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
