import subprocess
import sys

import docx
import pypdfium2
import pytest

from tests.support import publications
from tests.support.processes import run

PASSAGE = "Opening of source 1"


@pytest.fixture
def retry(operator):
    """A task with no prompt and no status.question, whose report has no title."""
    report = publications.publication("", "The fare is 120 kroner [1].", ["Fares"])
    operator.task("first", prompt="Which ferry?")
    operator.task("retry", prompt=None, **{"from": {"task": "first"}})
    operator.finish("retry", report.markdown, evidence=report.evidence.wire())
    return "retry"


def test_a_word_file_goes_to_stdout_under_the_inherited_question(research, retry, tmp_path):
    with (tmp_path / "out.docx").open("wb") as file:
        subprocess.run(
            research.command("report", retry, "-o", "docx"), env=research.env, stdout=file, check=True
        )
    texts = [it.text for it in docx.Document(tmp_path / "out.docx").paragraphs]
    assert texts[0] == "Which ferry?"
    assert PASSAGE not in " ".join(texts)


def test_the_markdown_is_given_even_if_the_evidence_cannot_be_read(research, operator):
    operator.task("odd")
    operator.finish("odd", "# Report\n", evidence={"claims": "none"})
    assert research("report", "odd", "-o", "markdown").stdout == "# Report\n"


def test_a_files_extension_gives_the_format_and_the_passages_come_on_request(research, retry, tmp_path):
    assert research("report", retry, "--file", str(tmp_path / "a.PDF"), "--passages").stdout == ""
    with pypdfium2.PdfDocument(tmp_path / "a.PDF") as pdf:
        assert PASSAGE in pdf[len(pdf) - 1].get_textpage().get_text_range()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--file", "a.odt"], "ends in one of .md, .html, .docx, .pdf"),
        (["--passages"], "needs -o docx"),
        (["-o", "json", "--file", "a.json"], "redirect"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(research, flags, cause):
    assert cause in research.error("report", "any", *flags, status=2)


def test_a_failed_export_leaves_the_file_that_was_there(research, operator, tmp_path):
    operator.task("running")
    (tmp_path / "a.pdf").write_text("earlier")
    assert "no report yet" in research.error("report", "running", "--file", str(tmp_path / "a.pdf"))
    assert (tmp_path / "a.pdf").read_text() == "earlier"


def test_neither_the_plugin_nor_the_gateway_loads_a_library_that_it_has_not_used():
    programs = "import research_cli.main, research_cli.commands.report, research_gateway.main"
    loaded = run(sys.executable, "-c", f"{programs}, sys; print(*sys.modules)").stdout.split()
    assert {"docx", "lxml", "typst", "mcp"}.isdisjoint(loaded)
