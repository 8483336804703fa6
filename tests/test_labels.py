"""Types, dropped subjects and speakers, through each format that holds them."""

import json
import warnings

import pytest
import udapi
from helpers import DISCOURSE, tiny_model, write_jsonl

from headcoref_core.corpora import jsonl, read_documents
from headcoref_core.corpora.document import Dropped, Spoken, with_result
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.corpora.streaming import StreamReader
from headcoref_core.errors import InputError

TEXT = '민준은 서윤을 만났다. "어디 가?" 그가 물었다. 웃었다.'
LABELLED = {
    "id": "a",
    "text": TEXT,
    "clusters": [[[4, 6]], [], [[0, 2], [21, 22]]],
    "types": ["woman", "thing", "man"],
    "sentences": [[0, 12], [13, 20], [21, 28], [29, 33]],
    "dropped": [{"sentence": 1, "role": "subject", "cluster": 0}, {"sentence": 3, "role": "owner", "cluster": 2}],
    "quotations": [{"start": 13, "end": 20, "cluster": 2}],
}


def cluster(kind, *spans):
    mentions = [{"text": TEXT[start:end], "start": start, "end": end, "score": 0.9} for start, end in spans]
    return {"name": mentions[0]["text"], "type": kind, "mentions": mentions}


RESULT = {
    "clusters": [cluster("man", (0, 2), (21, 22)), cluster("woman", (4, 6))],
    "dropped": [{"start": 17, "end": 18, "role": "subject", "cluster": 1, "score": 0.8}],
    "quotations": [
        {"start": 13, "end": 20, "cluster": 0, "score": 0.7},
        {"start": 29, "end": 33, "cluster": None, "score": 0.1},
    ],
}


def read(tmp_path, record):
    return next(read_documents(write_jsonl(tmp_path / "in.jsonl", [record])))


def meaning(document):
    """The labels, with names in place of indexes."""
    names = [document.text[slice(*spans[0])] for spans in document.clusters]
    pointing = [(*item[:-1], names[item.cluster]) for item in document.dropped + document.quotations]
    return dict(zip(names, document.types, strict=True)), pointing


def resolved(tmp_path, record, result):
    [item] = StreamReader(Skipped()).read([str(write_jsonl(tmp_path / "in.jsonl", [record]))])
    return json.loads(jsonl.write_result(item.document, result, item.fields))


@pytest.mark.parametrize("suffix", ["jsonl", "conllu"])
def test_labels_follow_their_clusters_through_a_conversion(cli, tmp_path, suffix):
    pointing = [(13, 20, "subject", "서윤"), (29, 33, "owner", "민준"), (13, 20, "민준")]
    assert meaning(read(tmp_path, LABELLED)) == ({"서윤": "woman", "민준": "man"}, pointing)
    once, twice = tmp_path / f"once.{suffix}", tmp_path / f"twice.{suffix}"
    assert cli("convert", tmp_path / "in.jsonl", "-o", once) == cli("convert", once, "-o", twice) == (0, "", "")
    for path in (once, twice):
        assert meaning(next(read_documents(path))) == ({"서윤": "woman", "민준": "man"}, pointing)
    assert once.read_text("utf-8").count("\n") == twice.read_text("utf-8").count("\n")


def test_udapi_sees_types_and_empty_nodes(cli, tmp_path):
    record = LABELLED | {"clusters": [[[4, 6]], [[13, 20]], [[0, 2], [21, 22]]]}
    cli("convert", write_jsonl(tmp_path / "in.jsonl", [record]), "-o", tmp_path / "out.conllu")
    entities = {e.etype: e.mentions for e in udapi.Document(str(tmp_path / "out.conllu")).coref_entities}
    zeros = [(kind, m.head.deps[0]) for kind, mentions in entities.items() for m in mentions if m.head.is_empty()]
    assert sorted((kind, link["parent"].form, link["deprel"]) for kind, link in zeros) == [
        ("man", "웃었다.", "nmod:poss"),
        ("woman", '가?"', "nsubj"),
    ]
    assert entities["thing"][0].head.form == '가?"'


def test_a_result_reads_back_and_is_not_mixed_with_its_inputs_labels(tmp_path):
    document = read(tmp_path, resolved(tmp_path, LABELLED, RESULT))
    assert (document.types, document.dropped, document.quotations) == (
        ["man", "woman"],
        [Dropped(17, 18, "subject", 1)],
        [Spoken(13, 20, 0)],
    )
    assert with_result(read(tmp_path, LABELLED), RESULT) == document

    plain = {"clusters": [{"name": "서윤", "mentions": RESULT["clusters"][1]["mentions"]}]}
    for earlier in (LABELLED, resolved(tmp_path, {"text": TEXT}, RESULT)):
        for result in (plain, {"clusters": []}):
            document = read(tmp_path, resolved(tmp_path, earlier, result))
            assert (document.types, document.dropped, document.quotations) == (None, None, None)


@pytest.mark.parametrize("value", [3, "가", ["가", "나"], [{"by": "가"}], [[0, 999]], [{"cluster": 9}], {"a": 1}])
@pytest.mark.parametrize("name", jsonl.DETAILS)
def test_someone_elses_field_is_just_another_field_to_resolve(tmp_path, name, value):
    line = resolved(tmp_path, {"text": TEXT, name: value}, {"clusters": RESULT["clusters"]})
    assert line[name] == value
    assert resolved(tmp_path, line, {"clusters": []})[name] == value
    assert len(read(tmp_path, line).clusters) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"types": ["man"]}, '"types" has 1 items for 3 clusters'),
        ({"sentences": [[0, 99]] * 4}, r"the span \[0, 99\]"),
        ({"dropped": [{"sentence": -1, "role": "subject", "cluster": 0}]}, "points to sentence -1"),
        ({"dropped": [{"sentence": 0, "role": "subject", "cluster": 3}]}, "points to cluster 3"),
        ({"dropped": [{"sentence": 0, "role": "object", "cluster": 0}]}, "must be 'subject' or 'owner'"),
        ({"dropped": [{"role": "owner", "cluster": 0}]}, 'needs "sentence", or "start" and "end"'),
        ({"quotations": [{"start": 5, "end": 5, "cluster": 0}]}, r"the span \[5, 5\]"),
        ({"quotations": [{"start": 1, "end": 5, "cluster": True}]}, '"cluster" must be a whole number'),
        ({"quotations": [{"start": 1, "cluster": 0}]}, r'quotations\[0\]: no "end" field'),
        ({"clusters": [[[1]]]}, r'"clusters\[0\]\[0\]" has too few items'),
    ],
)
def test_unsound_labels_are_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=f"in.jsonl, line 1.*{message}"):
        read(tmp_path, LABELLED | change)


@pytest.mark.parametrize("field", [{"mention_clusters": [[[0, 2]]]}, {"sentences": ["민준은 왔다."]}])
def test_labels_that_are_not_read_get_a_warning(tmp_path, field):
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": TEXT, **field}] * 2)
    with pytest.warns(UserWarning, match=f'line 1: "{next(iter(field))}" is not read') as caught:
        assert len(list(read_documents(path))) == 2
    assert len(caught) == 1


def test_the_labelled_corpora_survive_conversion(cli, data):
    for name in ("genres/chat.dev.jsonl", "korean/novels.dev.jsonl"):
        records = [json.loads(line) | {"format_version": 1} for line in (data / name).open(encoding="utf-8")]
        assert list(map(json.loads, cli("convert", data / name)[1].split("\n")[:-1])) == records


def test_koconovels_speakers_are_those_of_the_prepared_corpus(data):
    def speakers(document):
        return [(start, end, sorted(document.clusters[at])) for start, end, at in document.quotations]

    prepared = {d.text: d for path in data.glob("korean/novels.*") for d in read_documents(path)}
    with warnings.catch_warnings(action="ignore"):
        novel = list(read_documents(data / "formats/koconovel"))
    assert sum(len(document.quotations) for document in novel) > 50
    assert all(speakers(document) == speakers(prepared[document.text]) for document in novel)


@pytest.mark.slow
def test_the_flags_reach_every_output(cli, tokenizer, tmp_path):
    """The model is untrained, so its answers are arbitrary, but each format must hold the same ones."""
    tiny_model(tokenizer, **DISCOURSE).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    source = write_jsonl(tmp_path / "in.jsonl", [{"id": "a", "text": " ".join([TEXT] * 5)}])
    command = ("resolve", source, "--model", tmp_path / "model", "--backend", "torch", "--threshold", 0, "--resume")
    found = []
    for suffix in ("jsonl", "conllu", "csv", "xlsx", "parquet"):
        assert cli(*command, "--dropped", "--speakers", "-o", tmp_path / f"out.{suffix}")[0] == 0
        document = next(read_documents(tmp_path / f"out.{suffix}"))
        found.append((document.types, document.dropped, document.quotations))
    assert all(found[0]) and found == [found[0]] * 5
    assert cli(*command, "--dropped", "--speakers", "-o", tmp_path / "out.jsonl") == (0, "", "")
    assert "cannot resume" in cli(*command, "--dropped", "-o", tmp_path / "out.jsonl")[2]
