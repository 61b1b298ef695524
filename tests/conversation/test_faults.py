"""What was answered for is kept, or its loss is reported."""

import os
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from ctxmode.conversation.store import FILE_NAME, Address, Store
from ctxmode_index.errors import OperationError, UsageError
from support.chat import Chat, stored_bytes
from support.editor import ResponseError

WRITER = """
import sys, time
from pathlib import Path
from ctxmode.conversation.label import Label
from ctxmode.conversation.records import Message
from ctxmode.conversation.store import Address, Store
store = Store(Path(sys.argv[1]))
while True:
    with store.writing(Address("s", ("/shop",))) as rows:
        number = rows.add_message(Message(0, "user", sys.argv[2] * 3000, Label(), 0))
    print(number, flush=True)
    time.sleep(0.001)  # a client's next request
"""


def test_processes_that_are_killed_while_they_all_write_lose_nothing(tmp_path):
    chance, answered = random.Random(7), []
    for names in ("abc", "def"):  # the first three also race to make the store
        command = [sys.executable, "-c", WRITER, tmp_path]
        writers = {n: subprocess.Popen([*command, n], stdout=subprocess.PIPE) for n in names}
        for name, writer in writers.items():
            with writer:
                first = writer.stdout.readline()
                time.sleep(chance.random() / 20)
                assert writer.poll() is None
                writer.kill()
                answered += [(int(n), name) for n in (first + writer.stdout.read()).splitlines()]
    with (store := Store(tmp_path)).reading(Address("s", ("/shop",))) as rows:
        kept = {(message.number, message.text) for message in rows.messages()}
    store.close()
    assert kept >= {(number, name * 3000) for number, name in answered}


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="It needs Linux's prlimit")
def test_a_full_disk_refuses_writes_serves_what_is_kept_and_heals(editor):
    message = {"sessionId": "s", "role": "user", "text": "first_words"}
    editor.wait()
    editor.request("context/record", message)
    server = psutil.Process(editor.process.pid)
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    with pytest.raises(ResponseError, match="disk has room") as refusal:
        editor.request("context/record", message | {"text": "refused_words"})
    assert refusal.value.code == -32803
    assert "first_words" in editor.assemble_now(sessionId="s")["text"]
    server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert editor.request("context/record", message)["message"] == 2


def test_the_store_is_whole_without_its_log(chat, home, tmp_path):
    chat.chatter(3)
    shutil.copy(home / "data" / FILE_NAME, tmp_path)
    with (store := Store(tmp_path)).reading(chat.client.conversation(chat.name).address) as rows:
        assert rows.message_count() == 3
    store.close()


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff" * len(data),
    ],
    ids=["emptied", "halved", "overwritten"],
)
def test_damage_under_a_running_server_is_reported_and_left_as_it_is(editor, home, harm):
    message = {"sessionId": "s", "role": "tool", "text": "private_words"}
    editor.request("context/record", message)
    file = home / "data" / FILE_NAME
    file.write_bytes(harmed := harm(file.read_bytes()))
    os.utime(file, (0, 0))  # a clock may not have ticked yet
    with pytest.raises(ResponseError, match=r"is damaged.*left as it is"):
        editor.request("context/record", message)
    editor.quit()
    assert file.read_bytes() == harmed


def test_a_damaged_text_is_reported_and_not_quoted(chat, shop, client_on, home):
    chat.say("private_words", role="tool")
    chat.client.shut_down()
    file = home / "data" / FILE_NAME
    file.write_bytes(file.read_bytes().replace(b"private_words", b"private_word\xff"))
    with pytest.raises(OperationError, match="is damaged") as refusal:
        Chat(client_on(shop.root)).text()
    assert "private_word" not in str(refusal.value)


def test_a_folder_that_cannot_be_made_is_reported(home, client_on):
    (home / "data").write_text("a file")
    with pytest.raises(OperationError, match="cannot be used"):
        Chat(client_on()).say("hello")


def test_what_is_forgotten_leaves_the_disk(chat, home):
    chat.remember("nickname", "zebra_stripes")
    chat.send("forget", key="nickname")
    assert b"zebra_stripes" not in stored_bytes(home)


@pytest.mark.parametrize(
    ("method", "params", "complaint"),
    [
        ("record", {"role": "user", "text": "a" * 1_000_001}, "`text`.*1,000,000"),
        ("record", {"role": "user", "text": "pw" * 400_000}, "`text`.*in parts"),
        ("record", {"role": "user", "text": "a", "paths": ["a" * 4097]}, "`paths.*4,096"),
        ("remember", {"key": "a" * 201, "value": "a"}, "`key`.*200"),
        ("remember", {"key": "a", "value": "a" * 20_001}, "`value`.*20,000"),
    ],
    ids=["message", "keywords", "path", "key", "value"],
)
def test_what_is_past_a_limit_is_refused_with_the_reason(chat, method, params, complaint):
    with pytest.raises(UsageError, match=complaint) as refusal:
        chat.send(method, **params)
    assert len(str(refusal.value)) < 200
    assert chat.client.call("context/sessions").sessions == []
