"""The script with which `make test` runs the end-to-end tests beside the others."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.processes import eventually, run
from tests.support.tools import ROOT

ALONGSIDE = ROOT / "hack" / "alongside"
# As the cluster does, it has a child, and takes a moment to clear up.
SLOW_TO_STOP = """bash -c '
    trap "wait; sleep 0.1; touch cleared; exit" TERM
    sh -c ": >started; exec sleep 600" &
    wait'"""
ONCE_STARTED = "until [ -e started ]; do sleep 0.01; done"


def test_both_run_at_once_and_the_seconds_output_comes_last(tmp_path):
    first = "until [ -e early ]; do sleep 0.01; done; echo first"
    done = run(ALONGSIDE, first, "sh -c 'echo second; echo error >&2; touch early'", cwd=tmp_path)
    assert done.stdout.split() == ["first", "second", "error"]


@pytest.mark.skipif(not shutil.which("setsid"), reason="only the Linux node takes the terminal")
def test_the_second_cannot_take_the_terminal_and_with_it_ctrl_c():
    on_a_terminal = (sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])")
    look = "sh -c 'true 2>/dev/null </dev/tty && echo terminal || echo none'"
    lines = run(*on_a_terminal, ALONGSIDE, look, look).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("terminal", "none")


def test_a_failure_of_the_second_is_shown_and_fails_the_whole():
    done = run(ALONGSIDE, "true", "sh -c 'echo broken; exit 3'", check=False)
    assert (done.returncode, done.stdout) == (1, "broken\n")


def test_a_failure_of_the_first_stops_the_second_and_waits_for_it(tmp_path):
    assert run(ALONGSIDE, f"{ONCE_STARTED}; exit 3", SLOW_TO_STOP, cwd=tmp_path, check=False).returncode == 3
    assert (tmp_path / "cleared").exists()


@pytest.mark.parametrize("first", ["touch ready; exec sleep 600", "touch ready"], ids=["running", "ended"])
def test_a_signal_to_the_terminals_job_stops_both_and_leaves_no_file(tmp_path, first):
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [ALONGSIDE, f"{ONCE_STARTED}; {first}", SLOW_TO_STOP],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        start_new_session=True,
    ) as job:
        eventually((tmp_path / "ready").exists, interval=0.01)
        os.killpg(job.pid, signal.SIGTERM)
        assert job.wait(60) == 128 + signal.SIGTERM
    assert (tmp_path / "cleared").exists()
    assert not list(temporary.iterdir())
