"""Tell when two addresses hold one text.

Two versions of a page may differ in a single figure, and must stay two sources. So the words of the body
must be the very same. Only their layout may differ, and the lines that a republisher puts around them.
"""

import re
import unicodedata
from hashlib import sha256

_LEAST_BODY = 200  # characters; in a shorter text, every line may matter
_EDGE = 4  # lines
_LONGEST_CREDIT = 160
_DATE = r"(?:\d{1,2}\w{0,2} )?(?:\w{3,9}\.? )?(?:\d{1,2}\w{0,2},? )?\d{4}(?:-\d\d-\d\d)?"
_CREDIT = re.compile(
    rf"""\W* (?: by\ (?!\w+day\b)(?-i:[A-Z][\w.'-]+)(?:,?\ (?:and\ )?(?-i:[A-Z][\w.'-]*)){{1,6}}
          (?:\W+(?-x:{_DATE}))? $
        | (?:posted|published|updated)(?:\ on|:)?\ (?-x:{_DATE}) \W* $
        | (?:source|via|author):\ [^\W\d] | all\ rights\ reserved | copyright\ (?:©|\(c\)|\d{{4}})
        | (?:this\ \w+\ (?:was\ |is\ |has\ been\ )?)?
          (?: (?:first|originally)\ (?:published|posted|appeared)
            | re(?:published|printed|posted) | syndicated | cross-?posted )
          \ (?:at|on|in|by|from|with|under)\b
    ) | ©""",
    re.IGNORECASE | re.VERBOSE,
)
_MARKUP = re.compile(r"^(?:#{1,6} +|[-*•] +(?=[^\W\d]))")  # before a number, a dash may be its sign
_TYPOGRAPHY = str.maketrans("‘’“”–—\N{MINUS SIGN}", "''\"\"---", "\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}")


def fingerprint(text: str, *, ignore_credits: bool = False) -> str:
    """Only the web republishes. In a user's own sources, an author or a date may be the very difference."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    edges = {*range(_EDGE), *range(len(lines) - _EDGE, len(lines))} if ignore_credits else ()
    body = [line for at, line in enumerate(lines) if not (at in edges and _is_credit(line))]
    body = body if sum(map(len, body)) >= _LEAST_BODY else lines
    digest = sha256()
    for line in body:
        plain = unicodedata.normalize("NFC", _MARKUP.sub("", line)).translate(_TYPOGRAPHY)
        digest.update(" ".join([*plain.split(), ""]).encode())
    return digest.hexdigest()[:24]


def _is_credit(line: str) -> bool:
    return len(line) <= _LONGEST_CREDIT and bool(_CREDIT.match(line))
