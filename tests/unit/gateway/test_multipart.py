"""Reading a body with files, and the memory that it may take."""

import asyncio
import random
import tracemalloc

import pytest
from fastapi import Request

from research_core.api.task import MAX_FILES_BYTES
from research_gateway import multipart
from research_gateway.attachments import Memory
from research_gateway.problems import Problem

END = b"--b--\r\n"


def part(name, content, file_name=None):
    named = "" if file_name is None else f'; filename="{file_name}"'
    return f'--b\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'.encode() + content + b"\r\n"


def request_of(body, sizes=lambda: 2**16):
    position = 0

    async def receive():
        nonlocal position
        start, position = position, position + sizes()
        return {"type": "http.request", "body": body[start:position], "more_body": position < len(body)}

    return Request(
        {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=b")]}, receive
    )


async def admit():
    return None


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        ("a %22b%22; c.txt", 'a "b"; c.txt'),
        ('a \\"b\\".txt', 'a "b".txt'),
        ("100%25 報告.txt", "100%25 報告.txt"),
        ("cafe\u0301.txt", "café.txt"),
        ("C:\\Users\\me\\a.txt", "a.txt"),
        ("../../etc/a.txt", "a.txt"),
        ("a%0D%0Ab\u202e.txt", "a b.txt"),
        ("x" * 300 + ".docx", "x" * 234 + "…" + "x" * 15 + ".docx"),
    ],
)
async def test_a_file_has_the_name_that_its_sender_saw(sent, name):
    assert (await multipart.read(request_of(part("files", b"x", sent) + END), admit)).files == [(name, b"x")]


@pytest.mark.parametrize("fallback", ['filename="=?utf-8?B?5aCx5ZGKLnBkZg==?="; ', ""])
async def test_a_name_in_the_encoding_of_rfc_5987_is_preferred(fallback):
    named = f"{fallback}filename*=utf-8''%E5%A0%B1%E5%91%8A.pdf".encode()
    body = part("files", b"x", "").replace(b'filename=""', named) + END
    assert (await multipart.read(request_of(body), admit)).files == [("報告.pdf", b"x")]


async def test_the_parts_are_the_same_wherever_the_network_cuts_them():
    rng, files = random.Random(1), [("a", b"\r\n--"), ("a", b"other"), ("empty", b"")]
    sent = b"".join(part("files", content, name) for name, content in [("", b""), *files, files[0]])
    for _ in range(50):
        body = await multipart.read(
            request_of(sent + part("x", b"y") + END, lambda: rng.randint(1, 40)), admit
        )
        assert (body.files, body.texts, body.refusal) == (files, [("x", b"y")], None)


async def test_files_of_just_the_limit_are_taken():
    sent = part("files", bytes(MAX_FILES_BYTES - 1), "a") + part("files", b"x", "b") + END
    assert len((await multipart.read(request_of(sent), admit)).files) == 2


@pytest.mark.parametrize("sent", [part("files", b"half", "a")[:-2], b"no parts", b""])
async def test_a_body_that_was_cut_is_refused(sent):
    with pytest.raises(Problem) as raised:
        await multipart.read(request_of(sent), admit)
    assert raised.value.status == 400


async def refuse():
    return Problem(403, "no")


@pytest.mark.parametrize("admission", [None, refuse])
async def test_a_strangers_files_are_not_held_and_the_text_after_them_is_read(admission):
    request = request_of(part("files", bytes(MAX_FILES_BYTES), "a.pdf") + part("prompt", b"Why?") + END)
    tracemalloc.start()
    try:
        body = await multipart.read(request, admission)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (body.files, body.file_names, body.texts) == ([], ["a.pdf"], [("prompt", b"Why?")])
    assert peak < 2**20


async def test_a_sender_that_falls_silent_is_given_up(monkeypatch):
    monkeypatch.setattr(multipart, "_SILENT_SECONDS", 0)
    body = await multipart.read(Request(request_of(b"").scope, asyncio.Event().wait), admit)
    assert body.refusal.status == 408


async def test_uploads_take_turns_once_the_memory_is_spoken_for():
    memory, holding, most = Memory(), 0, 0

    async def upload():
        nonlocal holding, most
        async with memory.reserved(10**9):
            holding += 1
            most = max(most, holding)
            await asyncio.sleep(0)
            holding -= 1

    await asyncio.gather(*(upload() for _ in range(20)))
    assert most == 4
    with pytest.raises(Problem, match="busy"):
        async with Memory(size=0, patience=0).reserved(1):
            pass
