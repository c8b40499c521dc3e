"""A throwaway certificate authority and a server certificate that it signed."""

from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import run
from tests.support.tools import require


@dataclass(frozen=True)
class Certificates:
    ca: Path
    certificate: Path
    key: Path


def issue(folder: Path, address: str, *, key_identifiers: bool = True) -> Certificates:
    """Write a CA and a certificate for the IP `address` into `folder`."""
    made = Certificates(folder / "ca.crt", folder / "server.crt", folder / "server.key")
    # An empty configuration keeps the system's default extensions out.
    new = (require("openssl"), "req", "-x509", "-config", "/dev/null", "-nodes", "-newkey", "rsa:2048")
    if not key_identifiers:  # as on an older EKS cluster
        new += ("-addext", "subjectKeyIdentifier=none", "-addext", "authorityKeyIdentifier=none")
    run(
        *new,
        *("-subj", "/CN=Test CA", "-keyout", folder / "ca.key", "-out", made.ca),
        *("-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=critical,keyCertSign"),
    )
    run(
        *new,
        *("-subj", f"/CN={address}", "-keyout", made.key, "-out", made.certificate),
        *("-CA", made.ca, "-CAkey", folder / "ca.key", "-addext", f"subjectAltName=IP:{address}"),
    )
    made.key.chmod(0o600)
    return made
