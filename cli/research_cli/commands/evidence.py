from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.counts import summary_of
from research_cli.output import remark, warn_of_cut, write_data
from research_cli.verb import verb

if TYPE_CHECKING:
    from research_core.api.evidence import Claim, Evidence


@verb
@options.task_argument
@click.option(
    "--verdict",
    "verdicts",
    multiple=True,
    type=click.Choice(["supported", "matched", "unsupported"]),
    help="Show only the claims with this verdict.",
)
@options.output_option(help="Print evidence.json in this form.")
async def evidence(cluster: Cluster, task: str, verdicts: tuple[str, ...], output: str | None) -> None:
    """List a report's claims, verdicts and passages."""
    found = await (await cluster.tasks()).evidence(task)
    if found.trimmed:
        warn_of_cut("evidence")
    counts = found.counts()
    if verdicts:
        chosen = [claim for claim in found.claims if claim.verdict in verdicts]
        found = found.model_copy(update={"claims": chosen, "tree": None})
    if output:
        write_data(found.wire(), output)
    elif found.claims:
        _print(found)
    else:
        remark("No such claims." if verdicts else "The report has no cited claims.")
    if not output and not found.trimmed and (summary := summary_of(counts)):
        remark(f"In the report: {', '.join(text for _, text in summary)}.")


def _print(evidence: Evidence) -> None:
    from rich.padding import Padding
    from rich.text import Text

    from research_cli.terminal import VERDICT_STYLES, Terminal, line
    from research_core.document import is_file
    from research_core.report.labels import checker_of

    terminal = Terminal(sys.stdout)
    urls = {it.id: it.title if is_file(it.url) else it.url for it in evidence.sources}
    for claim in evidence.claims:
        verdict = Text(claim.verdict, VERDICT_STYLES[claim.verdict])
        terminal.print(Text.assemble(verdict, ": ", line(claim.text, "bold", limit=10_000)))
        passages = [claim.passage, *(more.text for more in claim.more_passages or [])]
        details = [
            *(line(f"> {passage}", limit=10_000) for passage in passages if passage),
            *([line(claim.reason, "italic")] if claim.reason else []),
            *([line(f"unchecked: {claim.unchecked}", "yellow")] if claim.unchecked else []),
            *(line(text, "dim") for text in _origins(claim, urls)),
            *(
                [line(how, "dim")]
                if (how := ", ".join(filter(None, [claim.basis, checker_of(claim)])))
                else []
            ),
        ]
        if claim.passage and claim.focus:
            details[0].highlight_words([line(claim.focus).plain], "underline")
        for detail in details:
            # Only a terminal wraps: in a pipe each passage stays one line, for grep.
            terminal.print(Padding.indent(detail, 2) if terminal.is_terminal else f"  {detail.plain}")
        terminal.line()


def _origins(claim: Claim, urls: dict[int, str]) -> list[str]:
    if claim.sources:
        return [
            ", ".join(filter(None, [f"[{it}] {urls.get(it, 'was never read')}", claim.location_in(it)]))
            for it in claim.sources
        ]
    closest = claim.passage_source if claim.passage else None
    where = f"; the closest passage is from [{closest}] {urls.get(closest, '')}" if closest else ""
    return [f"cites no saved source{where}"]
