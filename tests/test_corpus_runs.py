import datetime
import gzip
import io
import json
import resource
import subprocess
import sys
import time
from itertools import islice

import pyarrow
import pyarrow.parquet
import pytest
from helpers import SEJONG, STORIES, texts_of, write_jsonl

from headcoref_core.corpora.result_file import marker_of
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.corpora.streaming import StreamReader

RECORDS = [{"key": n, "body": STORIES[n % 7]["text"], " meta ": {"tags": ["가", n]}} for n in range(9)]
FIELDS = ("--text-field", "body", "--id-field", "key")
COMMAND = [sys.executable, "-m", "headcoref_cli", "resolve", "--device", "cpu"]


@pytest.fixture(autouse=True)
def loaded_once(monkeypatch, coref):
    """Loading the model for each of these many commands would be most of their time."""

    monkeypatch.setattr("headcoref_core.light._scorer", lambda *_, **__: coref.resolver.scorer)


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def as_jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def as_parquet(records):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), buffer, row_group_size=4)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "encode",
    [
        lambda records: as_jsonl(records).encode(),
        lambda records: as_jsonl(records).replace("\n", "\r\n\r\n").encode("cp949"),
        lambda records: as_jsonl(records).encode("utf-16"),
        lambda records: gzip.compress(as_jsonl(records).encode("utf-8-sig")),
        lambda records: json.dumps(records, indent=1).encode(),
        as_parquet,
    ],
)
def test_any_container_and_field_names_keep_the_other_fields(cli, coref, tmp_path, encode):
    records = [{**record, " meta ": {"tags": ["가"]}} for record in RECORDS]
    (tmp_path / "corpus").write_bytes(encode(records))
    code, output, errors = cli("resolve", tmp_path / "corpus", *FIELDS)
    assert (code, errors) == (0, "")
    assert lines(output) == [{"id": r["key"], **coref(r["body"]), "format_version": 1, **r} for r in records]


def test_a_field_with_one_of_our_names_is_kept_too(cli, tmp_path):
    record = {"id": "theirs", "key": 7, "text": SEJONG, "clusters": 3, "input_clusters": 4}
    [line] = lines(cli("resolve", write_jsonl(tmp_path / "a.jsonl", [record]), "--id-field", "key")[1])
    assert (line["id"], line["input_id"], line["input_input_clusters"], line["input_clusters"]) == (7, "theirs", 3, 4)
    assert texts_of(line)[0][0] == "세종"


def test_parquet_values_that_json_lacks(cli, tmp_path):
    row = {"text": SEJONG, "day": datetime.date(2031, 4, 2), "raw": b"\0\1", "ratio": float("nan")}
    (tmp_path / "a.parquet").write_bytes(as_parquet([row, {**row, "text": None}]))
    code, output, errors = cli("resolve", tmp_path)
    assert [(line["day"], line["raw"], line["ratio"]) for line in lines(output)] == [("2031-04-02", "AAE=", None)]
    assert code == 1 and 'a.parquet, row 2: "text" must be a string' in errors


def test_each_bad_record_is_reported_and_the_rest_go_on(cli, tmp_path):
    good = json.dumps({"text": SEJONG}, ensure_ascii=False).encode()
    bad = {
        b'{"text": "torn': "not valid JSON",
        b"[" * 100_000: "nested too deep",
        b'{"text": "a", "b": ' + b"[" * 200 + b"]" * 200 + b"}": "nested too deep",
        b'{"text": 3}': '"text" must be a string',
        b'{"body": "a"}': 'no "text" field',
        b'{"text": "\xb0\xa1"}': "not text in UTF-8",
        b"7": "expected a JSON object",
        b'{"text": "' + b"a" * 1001 + b'"}': "limit of 1,000 characters",
        b'{"text": "' + b"a" * 5_000_000 + b'"}': "limit of 1,000 characters",
    }
    (tmp_path / "a.jsonl").write_bytes(b"".join(line + b"\n" + good + b"\n" for line in bad))
    code, output, errors = cli("resolve", tmp_path / "a.jsonl", "--max-characters", 1000)
    assert (code, len(lines(output))) == (1, len(bad))
    for number, (message, cause) in enumerate(zip(errors.splitlines(), bad.values(), strict=True)):
        assert f"a.jsonl, line {2 * number + 1}: " in message and cause in message


def test_damaged_and_oversized_files_do_not_stop_the_others(cli, tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(as_jsonl(STORIES).encode())[:-8])
    (tmp_path / "b.parquet").write_bytes(as_parquet(STORIES)[:-20])
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(b"a " * 11_000_000))
    (tmp_path / "d.txt").write_text(SEJONG, "utf-8")
    code, output, errors = cli("resolve", tmp_path)
    assert (code, len(lines(output))) == (1, len(STORIES) + 1)
    causes = ["damaged gzip", "damaged Parquet", "limit of 5,000,000"]
    assert all(cause in line for cause, line in zip(causes, errors.splitlines(), strict=True))


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_corpus_is_read_only_as_far_as_it_is_used(tmp_path, name):
    path, read = tmp_path / name, []
    path.write_text(as_jsonl(STORIES) * 4000 if name == "a.jsonl" else "id,text\n" + f"1,{SEJONG}\n" * 60_000, "utf-8")
    assert len(list(islice(StreamReader(Skipped(), on_read=read.append).read([str(path)]), 50))) == 50
    assert sum(read) < path.stat().st_size / 10


def test_progress_shows_the_time_left(cli, tmp_path):
    errors = cli("resolve", write_jsonl(tmp_path / "a.jsonl", STORIES), "--progress")[2]
    assert "100%" in errors and "<00:00" in errors and "7 documents" in errors


def test_rewritten_text(cli, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": SEJONG}] * 2)
    expected = "세종은 훈민정음을 만들었다. 세종은 조선의 임금이다."
    assert cli("resolve", source, "--to", "text")[1] == f"{expected}\n\n{expected}\n"
    assert lines(cli("resolve", source, "--rewrite")[1])[0]["rewritten"] == expected


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_resuming_from_any_byte_gives_the_unbroken_file(cli, tmp_path, name):
    source, output = write_jsonl(tmp_path / "in.jsonl", [*RECORDS[:2], {}, *RECORDS[2:5]]), tmp_path / name
    arguments = ("resolve", source, "-o", output, "--rewrite", "--resume", *FIELDS)
    first = cli(*arguments)
    whole = output.read_bytes()
    assert len(lines(gzip.decompress(whole) if name.endswith("gz") else whole)) == 5
    for length in [1, *range(0, len(whole), len(whole) // 7), len(whole) - 1, len(whole)]:
        output.write_bytes(whole[:length])
        assert (cli(*arguments), output.read_bytes()) == (first, whole)


@pytest.mark.parametrize(
    ("records", "message"), [(STORIES[::-1], "line 1 is not this command's result"), (STORIES[:2], "more lines than")]
)
def test_resuming_another_runs_file_changes_nothing(cli, tmp_path, records, message):
    output = tmp_path / "out.jsonl"
    cli("resolve", write_jsonl(tmp_path / "a.jsonl", STORIES), "-o", output)
    before = output.read_bytes()
    code, _, errors = cli("resolve", write_jsonl(tmp_path / "b.jsonl", records), "-o", output, "--resume")
    assert (code, output.read_bytes()) == (1, before) and message in errors


def test_a_marker_and_an_output_of_the_first_release_resume(cli, tmp_path):
    records = [story | {"dropped": "theirs", "types": [1]} for story in STORIES]
    source, output = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out.jsonl"
    whole = lines(cli("resolve", source)[1])
    first = {"id": "story-0", "clusters": [], "format_version": 1, "text": STORIES[0]["text"]}
    first |= {"input_clusters": STORIES[0]["clusters"], "dropped": "theirs", "types": [1]}
    write_jsonl(output, [first])
    settings = {"scheme": None, "threshold": None, "singletons": False, "rewrite": False, "names": None}
    marker_of(output).write_text(
        json.dumps({"format_version": 1, "settings": settings | {"text_field": "text", "model": "onnx-0"}})
    )
    assert "cannot resume" in cli("resolve", source, "-o", output, "--resume", "--rewrite")[2]
    code, _, errors = cli("resolve", source, "-o", output, "--resume")
    assert code == 0 and "an earlier release began this file" in errors
    assert lines(output.read_text("utf-8")) == [first, *whole[1:]]


@pytest.mark.slow
def test_a_full_disk_then_a_kill_then_a_resume(cli, tmp_path):
    (tmp_path / "corpus").mkdir()
    write_jsonl(tmp_path / "corpus" / "in.jsonl", STORIES * 60)
    whole, output = cli("resolve", tmp_path / "corpus")[1].encode(), tmp_path / "corpus" / "out.jsonl"
    arguments = ("resolve", tmp_path / "corpus", "-o", output, "--resume")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        code, _, errors = cli(*arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == 1 and "out.jsonl: File too large" in errors and "--resume" in errors
    assert "other settings (threshold)" in cli(*arguments, "--threshold", "0.9")[2]

    with subprocess.Popen([*COMMAND, *arguments[1:], "--batch-size", "1"]) as process:
        while output.stat().st_size <= 5000 and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    assert 5000 < output.stat().st_size < len(whole)
    assert (cli(*arguments)[0], output.read_bytes(), marker_of(output).exists()) == (0, whole, False)


@pytest.mark.slow
def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", STORIES * 500)
    with subprocess.Popen([*COMMAND, source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == "story-0"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_no_input_is_ever_the_output(cli, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", STORIES)
    (tmp_path / "link").symlink_to(source)
    (tmp_path / "names").write_text("민준", "utf-8")
    for extra in (
        ["-o", tmp_path / "link"],
        ["-o", source, "--resume"],
        ["--names", tmp_path / "names", "-o", tmp_path / "names"],
    ):
        assert "also an input" in cli("resolve", source, *extra)[2]
    assert lines(source.read_text("utf-8")) == STORIES
