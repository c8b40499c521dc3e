"""A stand-in API server that records each request's headers, and kubeconfigs that name it."""

import json
import ssl

from tests.support.serving import StandInServer


class StandInApiServer(StandInServer):
    def __init__(self, certificates=None):
        tls = None
        if certificates:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificates.certificate, certificates.key)
        super().__init__("127.0.0.1", tls=tls)
        self.headers = []

    def respond(self, method, target, headers, body):
        self.headers.append(headers)
        discovery = {"/api": {"versions": []}, "/apis": {"groups": []}}
        return 200, {"Content-Type": "application/json"}, json.dumps(discovery.get(target, {}))


def write_kubeconfig(folder, cluster, user):
    config = {
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": user}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }
    (path := folder / "config").write_text(json.dumps(config))
    return str(path)
