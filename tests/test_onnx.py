import os

import numpy as np
import pytest
import torch
from helpers import SEJONG, STORIES, tiny_model

import headcoref
from headcoref import HeadCorefPipeline
from headcoref.network.torch_backend import TorchBackend
from headcoref_core.corpora import read_labelled
from headcoref_core.runtime import onnx_graphs
from headcoref_core.runtime.onnx_backend import OnnxBackend
from headcoref_core.runtime.onnx_cache import graphs_for, weights_of
from headcoref_core.runtime.resolver import Resolver, allowed_cores
from headcoref_core.scoring.lists import as_spans
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.metrics import conll_f1
from headcoref_core.text.analysis import Passage


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rnn_layers": 2, "model_type": "xlm-roberta"},
        {"rnn_type": "gru", "rnn_layers": 2, "model_type": "electra"},
        {"rnn_type": "lstm", "use_word_boundary": False, "model_type": "roberta"},
        {"use_self_attention": False, "use_pair_features": False},
        {"use_dependency": True, "use_entity": True},
        {"use_dependency": True, "use_entity": True, "use_tagging_heads": True},
    ],
    ids=str,
)
def test_the_float_graph_gives_torchs_probabilities_at_any_length(tokenizer, settings):
    model = tiny_model(tokenizer, block_length=64, window_length=32, schemes=["a", "b"], **settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    reference = TorchBackend(model, tokenizer)
    graphs = onnx_graphs.build_graphs(weights_of(model), model.config, quantise=False)
    passages = [Passage("그"), Passage(SEJONG, entities=[(0, 2, "PS")]), Passage(" ".join(s["text"] for s in STORIES))]
    layouts = Resolver(reference).lay_out(passages)
    found = OnnxBackend(model.config, tokenizer, graphs, threads=2).score(layouts, "b")
    for ours, expected in zip(found, reference.score(layouts, "b"), strict=True):
        np.testing.assert_allclose(np.exp(ours.links), np.exp(expected.links), atol=1e-4)
        np.testing.assert_allclose(np.exp(ours.starts), np.exp(expected.starts), atol=1e-4)


def test_int8_scores_within_half_a_point_of_torch(data, coref, torch_coref):
    documents = read_labelled(data / "korean/articles.dev.jsonl")
    fast, plain = (
        conll_f1(sum(count_response(d, as_spans(r)) for d, r in zip(documents, run(documents), strict=True)))
        for run in (coref, torch_coref)
    )
    assert fast > 66
    assert abs(fast - plain) <= 0.5


@pytest.mark.parametrize("settings", [{"model_type": "distilbert"}, {"use_start_pointer": False}])
def test_a_model_that_the_graph_does_not_cover_runs_in_torch(tokenizer, settings):
    model = tiny_model(tokenizer, **settings)
    assert isinstance(HeadCorefPipeline(model, tokenizer, device="cpu").resolver.scorer, TorchBackend)
    with pytest.raises(ValueError, match="does not cover"):
        HeadCorefPipeline(model, tokenizer, backend="onnx", device="cpu")


def test_the_cache_is_reused_keyed_on_the_weights_and_mended(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path))
    model = tiny_model(tokenizer)
    graphs = graphs_for(model)
    (file,) = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(onnx_graphs, "build_graphs")
        assert graphs_for(model) == graphs

    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:5000] + bytes(100) + whole[5100:]):
        file.write_bytes(damaged)
        assert graphs_for(model) == graphs

    model.antecedent_pointer.no_mention.bias.data += 1
    assert graphs_for(model) != graphs
    assert len(list(tmp_path.iterdir())) == 2


def test_a_home_that_cannot_be_written_still_works(tokenizer, tmp_path, monkeypatch):
    # Permissions do not stop root, but a file in the way does.
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HEADCOREF_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert set(graphs_for(tiny_model(tokenizer))) == {"encoder", "reader", "linker"}


def test_an_exported_folder_starts_without_building_or_writing(cli, coref, tmp_path, monkeypatch):
    assert cli("export", tmp_path / "ready") == (0, "", "")
    assert "not empty" in cli("export", tmp_path / "ready")[2]
    assert len({file.stat().st_mode for file in (tmp_path / "ready").iterdir()}) == 1
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(onnx_graphs, "build_graphs")
    assert headcoref.load(tmp_path / "ready", device="cpu")(SEJONG) == coref(SEJONG)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "10000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert allowed_cores(tmp_path) == cores
