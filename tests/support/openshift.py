"""A stand-in for OpenShift's admission under the `restricted-v2` security context constraint."""

API_VERSION = "security.openshift.io/v1"

_NAMESPACE_IDS = range(1000680000, 1000690000)
_VOLUMES = {
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "persistentVolumeClaim",
    "projected",
    "secret",
}


def refusals(pod):
    """The fields of a pod's spec that the constraint refuses."""
    found = [field for field in ("hostNetwork", "hostPID", "hostIPC") if pod.get(field)]
    found += [kind for volume in pod.get("volumes", []) for kind in volume.keys() - {"name", *_VOLUMES}]
    for container in pod.get("initContainers", []) + pod["containers"]:
        context = pod.get("securityContext", {}) | container.get("securityContext", {})
        found += [
            name
            for name in ("runAsUser", "fsGroup")
            if name in context and context[name] not in _NAMESPACE_IDS
        ]
        found += [
            name for name in ("privileged", "allowPrivilegeEscalation", "seLinuxOptions") if context.get(name)
        ]
        if set(context.get("capabilities", {}).get("add", [])) - {"NET_BIND_SERVICE"}:
            found.append("capabilities")
        if context.get("seccompProfile", {}).get("type", "RuntimeDefault") != "RuntimeDefault":
            found.append("seccompProfile")
    return found
