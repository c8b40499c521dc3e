"""Prepare a folder in which a scorer compares reports without knowing whose they are."""

import json
import re
from pathlib import Path
from string import ascii_uppercase

from hack.demo.console import DemoError
from hack.quality import manuals, pages
from hack.quality.scores import MEASURES, SAMPLED_CITATIONS, key_file

_HOST = "docs.example"
_LOOPBACK_PAGE = re.compile(r"http://(127\.0\.0\.1:\d+)/([\w./-]+\.html)")
_CITED_PAGE = re.compile(rf"https://{re.escape(_HOST)}/([\w./-]+\.html)")

_BRIEF = """\
# Score these reports

{files} each answer the question in question.txt. Their order means nothing. Read each one whole, and use
only the files in this folder.

1. Score each report from 1 (worst) to 10 (best) on each measure.

{measures}

2. Check {sampled} citations in each report, or all if it has fewer. Spread them evenly from its start to its
   end, and pick them before you look at the pages. The text of https://{host}/PATH.html is in
   pages/PATH.txt. A citation holds if the page states the claim, or the claim follows directly from it.
{missing}
3. List each report's main faults, the worst first.

4. Write scores.json in this folder, with an entry like this for each of {letters}:

```json
{example}
```
"""


def prepare(question: str, reports: dict[str, Path], out: Path) -> list[str]:
    """`reports` are by name, in the order to show. Return the cited pages that no manual here has."""
    if out.exists() and any(out.iterdir()):
        raise DemoError(f"{out} is not empty, and what it holds would pass for this scoring's.")
    key = dict(zip(ascii_uppercase, reports, strict=False))
    texts = {letter: _disguised(reports[name].read_text("utf-8-sig")) for letter, name in key.items()}
    files = {f"{letter}.md": text for letter, text in texts.items()}
    missing = []
    for path in sorted({path for text in texts.values() for path in _CITED_PAGE.findall(text)}):
        if page := manuals.find_page(path):
            files[f"pages/{path.removesuffix('.html')}.txt"] = pages.plain_text(page)
        else:
            missing.append(path)
    files |= {"question.txt": f"{question}\n", "brief.md": _brief(list(key), missing)}
    for name, text in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, "utf-8")
    key_file(out).write_text(json.dumps(key, indent=1) + "\n")
    return missing


def _disguised(report: str) -> str:
    """Give the manuals' site a neutral host name. Other loopback addresses may be examples, and stay."""
    for address in {address for address, path in _LOOPBACK_PAGE.findall(report) if manuals.find_page(path)}:
        report = report.replace(f"http://{address}", f"https://{_HOST}").replace(address, _HOST)
    return report


def _brief(letters: list[str], missing: list[str]) -> str:
    citation = {"claim": "…", "url": "…", "holds": True, "why": "…"}
    entry = {"scores": dict.fromkeys(MEASURES, 0), "citations": [citation], "faults": ["…"]}
    return _BRIEF.format(
        files=", ".join(f"{letter}.md" for letter in letters),
        letters=", ".join(letters),
        measures="\n".join(f"   - {name}: {meaning}" for name, meaning in MEASURES.items()),
        sampled=SAMPLED_CITATIONS,
        host=_HOST,
        missing=f"   These cited pages do not exist: {', '.join(missing)}.\n" if missing else "",
        example=json.dumps({"A": entry}, indent=1, ensure_ascii=False),
    )
