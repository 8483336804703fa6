import json
import re

import pytest
import torch
from etri_fixture import etri_document
from helpers import ROOT, STORIES, tiny_encoder, train_tiny, weights_in, write_jsonl

import headcoref
from headcoref.loading import BUNDLED
from headcoref.training.recipe_file import read_recipe
from headcoref_core.corpora import read_documents


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("training.epoch=3", "unknown key training.epoch; the nearest valid key is training.epochs"),
        ("learning_rate=0.1", "the nearest valid key is training.learning_rate"),
        ("modle.rnn_size=3", "the nearest valid key is model"),
        ('train=[{pth="a"}]', "the nearest valid key is train.path"),
        ("model.rnn_type=rnn", "model.rnn_type = 'rnn': input should be 'sru', 'gru' or 'lstm'"),
        ("training.epochs=-1", "training.epochs = -1: input should be greater than or equal to 0"),
        ("training.epochs=0", "training.epochs: 0 needs a checkpoint"),
        ("encoder.feed_forward=33", "encoder.feed_forward = 33"),
        ('training.epochs="3"', "training.epochs = '3': input should be a valid integer"),
        ("encoder.layers=1.5", "encoder.layers = 1.5"),
        ("ablations.a.model.use_nothing=false", "ablation 'a': unknown key model.use_nothing"),
        ("dev=missing.jsonl", "missing.jsonl does not exist"),
        ("checkpoint=bundled", "either checkpoint"),
        ('distillation.teachers=["./nobody"]', "./nobody: no such folder"),
        ('training.trackers=["aim"]', "aim is not installed"),
        ("format_version=2", "format_version = 2"),
        ("encoder.layers=9", "this encoder has 2 layers"),
        ("model.window_length=900", "reads at most 520"),
        ('dev=[{path="stories.jsonl", scheme="x"}]', "no training corpus has"),
    ],
)
def test_a_wrong_recipe_fails_before_any_work(cli, workshop, tmp_path, change, message):
    code, _, errors = cli("train", workshop / "tiny.toml", "--set", f"output={tmp_path}/run", "--set", change)
    assert (code, errors.count("\n")) == (1, 1)
    assert message in errors
    assert not (tmp_path / "run").exists()


def test_the_fine_tuning_recipe_adds_a_scheme_to_the_bundled_model(cli, tmp_path, monkeypatch, coref):
    monkeypatch.chdir(tmp_path)
    for name in ("my-train.jsonl", "my-dev.jsonl"):
        write_jsonl(tmp_path / name, STORIES)
    recipe = ROOT / "recipes/fine-tune.toml"
    assert len(recipe.read_text().splitlines()) < 10
    added = 'train=["my-train.jsonl", {path="my-train.jsonl", scheme="mine"}]'
    assert cli("train", recipe, "--set", added, "--set", "training.epochs=1")[0] == 0
    tuned = headcoref.load("runs/my-model")
    assert tuned.model.config.schemes == [*coref.model.config.schemes, "mine"]
    assert tuned(STORIES[0]["text"], scheme="mine")["clusters"][0]["name"] == "민준"
    name = "antecedent_pointer.no_mention.weight"
    assert 0 < (weights_in("runs/my-model")[name] - weights_in(BUNDLED)[name]).abs().max() < 0.05
    assert 'license: "cc-by-sa-4.0"' in (tmp_path / "runs/my-model/README.md").read_text("utf-8")
    assert "can change only" in cli("train", recipe, "--set", "model.rnn_size=4", "--set", "output=other")[2]


@pytest.fixture(scope="module")
def etri_and_korbert(tmp_path_factory):
    """ETRI files with dependencies and entities, and a tiny BERT with a vocabulary like KorBERT's."""
    folder = tmp_path_factory.mktemp("paper")
    for split in ("train", "dev"):
        (folder / "etri" / split).mkdir(parents=True)
        write_jsonl(folder / "etri" / split / "[퀴즈] 1.json", [etri_document()] * 2)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "김", "민준/NNP_", "ㄴ/ETM_", "크/VA_"]
    pieces += sorted(
        {f"{m.form}/{m.tag}_" for m in next(read_documents(folder / "etri/dev")).morphemes} - {"김민준/NNP_"}
    )
    tiny_encoder(pieces).save_pretrained(folder / "korbert")
    (folder / "korbert/vocab.korean_morp.list").write_text(
        "n_iters=1\n" + "".join(f"{p}\t1\n" for p in pieces), "utf-8"
    )
    return folder


SMALL = ["--set", "model={feature_size=8, rnn_size=8}", "--set", "training={epochs=1, learning_rate=0.01}"]


def test_a_morpheme_vocabulary_trains_saves_and_reloads(cli, etri_and_korbert, monkeypatch):
    monkeypatch.chdir(etri_and_korbert)
    longer = ["--set", "training={epochs=40, batch_size=1, encoder_learning_rate=0.003}", "--set", "output=korbert-run"]
    longer += ["--set", "model={dropout=0, rnn_size=16}", "--set", "encoder.dropout=0"]
    assert cli("train", ROOT / "recipes/paper-etri.toml", *SMALL, *longer)[0] == 0
    coref = headcoref.load("korbert-run")
    (layout,) = coref.resolver.lay_out(coref.preprocess("큰 회사는 김민준 대표가 세웠다."))
    (window,) = coref.resolver.scorer.cutter(layout, layout.blocks[0]).windows
    assert (
        coref.tokenizer.convert_ids_to_tokens(window.tolist())[:7]
        == "[CLS] 크/VA_ ㄴ/ETM_ 회사/NNG_ 는/JX_ 김 민준/NNP_".split()
    )
    reloaded = json.loads(cli("evaluate", "etri/dev", "--model", "korbert-run", "--backend", "torch", "--json")[1])
    trained = json.loads((etri_and_korbert / "korbert-run/training.json").read_text())["best"]["mean"]
    assert reloaded["conll_f1"] == pytest.approx(trained, abs=1e-3)
    assert trained > 90


@pytest.mark.slow
def test_one_command_runs_the_papers_ablations_over_seeds(cli, etri_and_korbert, workshop, monkeypatch):
    monkeypatch.chdir(etri_and_korbert)
    recipe = ROOT / "recipes/paper-etri.toml"
    local = ["--set", f'ablations."multilingual BERT".encoder.name="{workshop}/encoder"']
    code, output, errors = cli("ablate", recipe, *SMALL, *local)
    assert code == 0, errors
    names = ["full", *read_recipe(recipe).ablations]
    assert re.findall(r"^\| (\w.*?) +\| \d", output, re.M) == names
    runs = [weights_in(f"runs/paper-etri/{'-'.join(re.findall('[A-Za-z0-9]+', name))}/seed-1") for name in names]
    assert len({sum(tensor.double().sum().item() for tensor in run.values()) for run in runs}) == len(names)

    output = cli("ablate", recipe, *SMALL, "--only", "no entity", "--seed", 1, "--seed", 2)[1]
    assert output.count("already trained") == 2
    assert re.search(
        r"\| no entity +\| [\d.]+ \([\d.]+ to [\d.]+\) +\| [-+][\d.]+ \(.+\) +\| [\d.]+ +\| [\d.]+ [\d.]+", output
    )
    assert "the nearest is 'no entity'" in cli("ablate", recipe, "--only", "entity")[2]


def test_tagging_heads_learn_labels_and_stand_in_for_them(cli, workshop, tmp_path):
    rows = "".join(f"1\t{name}이\t_\t_\t2\tNP_SBJ\n2\t왔다.\t_\t_\t0\tVP\n\n" for name in ("민준", "서윤"))
    (tmp_path / "dp.tsv").write_text("## klue-dp\n" + rows, "utf-8")
    (tmp_path / "ner.tsv").write_text("## klue-ner\n민\tB-PS\n준\tI-PS\n이\tO\n \tO\n왔\tO\n다\tO\n", "utf-8")
    corpora = f'train=["{tmp_path}/dp.tsv", "{tmp_path}/ner.tsv"]'
    features = "model={use_dependency=true, use_entity=true, use_tagging_heads=true}"
    train_tiny(
        workshop, tmp_path / "run", corpora, features, "dev=[]", "training={epochs=80, encoder_learning_rate=0.01}"
    )
    for file, measure in (("dp.tsv", "dependency_accuracy"), ("ner.tsv", "entity_f1")):
        assert json.loads(cli("evaluate", tmp_path / file, "--model", tmp_path / "run", "--json")[1]) == {measure: 100}


def test_evaluate_uses_the_given_analysis_or_our_own(cli, tmp_path):
    no_nouns = [story | {"morphemes": [["x", "VV", 0, len(story["text"]), 0]]} for story in STORIES]
    corpus = write_jsonl(tmp_path / "corpus.jsonl", no_nouns)
    given, own = (
        json.loads(cli("evaluate", corpus, "--analysis", a, "--json")[1])["conll_f1"] for a in ("given", "own")
    )
    assert given == 0 < 50 < own


def test_mixed_precision_checkpointing_and_trackers(workshop, tmp_path):
    train_tiny(workshop, tmp_path / "plain")
    train_tiny(workshop, tmp_path / "saving", "training={gradient_checkpointing=true, trackers=['tensorboard']}")
    torch.testing.assert_close(weights_in(tmp_path / "saving"), weights_in(tmp_path / "plain"))
    (events,) = (tmp_path / "saving/logs").rglob("events.*")
    assert b"dev/stories.jsonl" in events.read_bytes()


@pytest.mark.slow
def test_training_in_bf16_learns(workshop, tmp_path):
    report = train_tiny(workshop, tmp_path, "training={mixed_precision='bf16', epochs=15, patience=15}")
    assert report["best"]["mean"] > 60
