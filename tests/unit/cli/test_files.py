"""Reading the files to attach."""

import os

import pytest

from research_cli import files
from research_cli.errors import BAD_INPUT, Failure, as_failure
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from research_core.kube import uploads


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, name, content=b"", size=None):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    if size is not None:
        os.truncate(folder / name, size)
    return name


def refusal(*typed):
    with pytest.raises((Failure, uploads.Refused)) as raised:
        files.read(typed)
    failure = as_failure(raised.value)
    assert failure.status == BAD_INPUT
    return str(failure)


def test_a_file_is_read_once_under_any_of_its_paths_and_namesakes_are_kept_apart(tmp_path):
    first, second = write(tmp_path, "a/Q3 für €.pdf", b"1"), write(tmp_path, "b/Q3 für €.pdf", b"2")
    (tmp_path / "link").symlink_to(first)
    read = files.read([first, second, f"./b/../{first}", "link", write(tmp_path, "empty")])
    assert read == [("Q3 für €.pdf", b"1"), ("Q3 für €.pdf", b"2"), ("empty", b"")]


def test_a_pipe_is_read_to_its_end():
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    os.close(writing)
    assert files.read([f"/dev/fd/{reading}"]) == [(str(reading), b"piped")]
    os.close(reading)


def test_what_is_no_readable_file_is_named_with_the_cause(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert refusal("gone.pdf") == "cannot attach gone.pdf: No such file or directory"
    assert refusal("") == "cannot attach '': No such file or directory"
    assert "it is a folder" in refusal(".")
    assert "give /dev/stdin" in refusal("-")
    assert "cannot attach loop" in refusal("loop")


def test_the_limits_hold_to_the_byte_and_a_huge_file_is_not_read(tmp_path):
    full = write(tmp_path, "full", size=MAX_FILES_BYTES)
    assert len(files.read([full, full])[0][1]) == MAX_FILES_BYTES
    assert "20 MiB" in refusal(full, write(tmp_path, "one", b"1"))
    assert "20 MiB" in refusal(write(tmp_path, "huge", size=2**40))
    many = [write(tmp_path, str(number)) for number in range(MAX_FILES + 1)]
    assert len(files.read(many[1:])) == MAX_FILES
    assert "at most 100 files" in refusal(*many)


def test_uploads_get_names_of_their_own_that_a_long_task_name_does_not_spoil():
    prepared = uploads.prepare("t" * 253, [("a", b"1"), ("a", b"2"), ("a", b"1")])
    names = {it.config_map for it in prepared}
    assert len(prepared) == len(names) == 2
    assert all(len(name) <= 63 and uploads.is_upload(name) for name in names)
