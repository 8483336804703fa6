import json
import os
import pty
import subprocess
import sys

import pytest
from helpers import SEJONG, STORIES, run_python, texts_of, write_jsonl

from headcoref_core.views.terminal import render

TEXT = "똠방각하가 왔다. 그는 모자를 벗었다."


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_help_does_not_import_torch():
    done = run_python("-X", "importtime", "-m", "headcoref_cli", "resolve", "--help")
    assert b"--scheme" in done.stdout
    assert b"torch" not in done.stderr
    assert b"transformers" not in done.stderr


def test_every_encoding_gives_the_same_result(cli, coref, tmp_path):
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949"]
    for encoding in encodings:
        (tmp_path / f"{encoding}.txt").write_bytes(TEXT.encode(encoding))
    code, output, errors = cli("resolve", tmp_path, "--threshold", "0.1", "--device", "cpu")
    assert (code, errors) == (0, "")
    expected = coref(TEXT, threshold=0.1)["clusters"]
    assert [(line["text"], line["clusters"]) for line in lines(output)] == [(TEXT, expected)] * len(encodings)


@pytest.mark.slow
def test_standard_input_under_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run_python("-m", "headcoref_cli", "resolve", "-", input=SEJONG.encode("cp949"), env=ascii_only)
    assert texts_of(json.loads(done.stdout))[0][:2] == ["세종", "그"]
    assert done.stderr == b""


def test_jsonl_keeps_ids_and_order_and_the_output_reads_back(cli, tmp_path):
    source, target = write_jsonl(tmp_path / "in.jsonl", STORIES), tmp_path / "out.jsonl"
    assert cli("resolve", source, "-o", target) == (0, "", "")
    assert [line["id"] for line in lines(target.read_text("utf-8"))] == [story["id"] for story in STORIES]
    assert json.loads(cli("evaluate", target, "--json")[1])["conll_f1"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt: no such file"),
        (["image.png"], "image.png: a binary file"),
        (["broken.txt"], "broken.txt, line 2: not text in UTF-8"),
        (["broken.jsonl"], 'broken.jsonl, line 1: no "text" field'),
        (["good.txt", "--colour"], "No such option"),
        (["good.txt", "--scheme", "people"], "Unknown scheme 'people'"),
        (["good.txt", "--model", "./nowhere"], "./nowhere: no such folder"),
        (["good.txt", "--model", "."], "no config.json of a headcoref model"),
        (["good.txt", "-o", "good.txt"], "also an input"),
        (["good.txt", "-o", "nowhere/out.jsonl"], "the folder nowhere does not exist"),
        (["image.png", "-o", "good.txt"], "a binary file"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.txt").write_text(TEXT, "utf-8")
    (tmp_path / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    (tmp_path / "broken.txt").write_bytes("가\n나".encode() + b"\xff\xff")
    (tmp_path / "broken.jsonl").write_text('{"id": 1, "body": "x"}')
    code, output, errors = cli("resolve", *arguments)
    assert (bool(code), output, errors.count("\n")) == (True, "", 1)
    assert message in errors
    assert (tmp_path / "good.txt").read_text("utf-8") == TEXT


def test_a_bad_file_does_not_stop_the_others(cli, tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes(64))
    (tmp_path / "b.txt").write_text(TEXT, "utf-8")
    code, output, errors = cli("resolve", tmp_path)
    assert (code, len(lines(output)), errors.count("\n")) == (1, 1, 1)


@pytest.mark.slow
def test_a_terminal_gets_colours(tmp_path):
    (tmp_path / "a.txt").write_text(SEJONG, "utf-8")
    ours, theirs = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    environment |= {"TERM": "xterm", "PYTHONUTF8": "1"}
    subprocess.run(
        [sys.executable, "-m", "headcoref_cli", "resolve", tmp_path], stdout=theirs, env=environment, check=True
    )
    assert "\x1b[36m세종\x1b[0m" in os.read(ours, 65536).decode()


def test_the_terminal_view_nests_mentions_and_obeys_nothing_in_the_text():
    text = "그의 동생\x1b[2J [red]"
    clusters = [{"name": text[:end], "mentions": [{"text": text[:end], "start": 0, "end": end}]} for end in (1, 5)]
    assert render("a\x07", text, {"clusters": clusters}).plain.startswith("a\ufffd\n[[그]1의 동생]2\ufffd[2J [red]\n")
