"""The secrets that this process knows, and masking them in text."""

import re
from functools import cache

_secrets: set[str] = set()


def hide(secret: str | None) -> None:
    """Keep a key or password out of logs, messages and what is stored, even if a server echoes it."""
    if secret and len(secret) >= 6:  # masking a shorter one would garble ordinary words
        _secrets.add(secret)


def redact(text: str) -> str:
    """Mask every secret in a log line or a message."""
    return _mask(text, _secrets)


def redact_content(text: str) -> str:
    """Mask secrets in a page, a search result or a model's reply, before it is cut or stored.

    A password such as `postgres` is left: here it is far likelier a word, and the gaps would give it away.
    """
    return _mask(text, {secret for secret in _secrets if not _may_be_a_word(secret)})


def _may_be_a_word(secret: str) -> bool:
    if secret.isalpha() and (secret.islower() or secret.isupper() or secret.istitle()):
        return len(secret) < 16
    return len(secret) < (8 if any(map(str.isdigit, secret)) else 12)


def _mask(text: str, secrets: set[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):  # one may be the start of another
        text = _spellings(secret).sub("***", text)
    return text


@cache
def _spellings(secret: str) -> re.Pattern[str]:
    """Match the secret, also where it is escaped for JSON (even nested), Markdown, a URL or HTML."""

    def spellings_of(character: str) -> str:
        plain, code = re.escape(character), ord(character)
        percent = character.encode(errors="replace").hex("%")
        escapes = rf"\\\\{{0,3}}u(?i:{code:04x})|%(?i:{percent})|&#(?:0*{code}|(?i:x0*{code:x}));"
        return rf"(?:{plain}|{escapes})" if character.isalnum() else rf"(?:\\{{0,7}}{plain}|{escapes})"

    return re.compile("".join(map(spellings_of, secret)))
