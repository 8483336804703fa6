import os

import numpy as np
import pytest
import torch
from helpers import SEJONG, STORIES, tiny_model

import headcoref
import headcoref_core
from headcoref import HeadCorefPipeline
from headcoref.hub.graphs import blueprint_of, graphs_of, weights_of
from headcoref.loading import load_checkpoint
from headcoref.network import export
from headcoref.network.torch_backend import TorchBackend
from headcoref_core.corpora import read_labelled
from headcoref_core.runtime import onnx_graphs
from headcoref_core.runtime.onnx_backend import OnnxBackend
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
        {"use_discourse": True},
        {"use_discourse": True, "use_dropped": True, "use_speakers": True, "use_types": True},
        {"language": "en"},
    ],
    ids=str,
)
def test_the_float_graph_gives_torchs_probabilities_at_any_length(tokenizer, settings):
    model = tiny_model(tokenizer, block_length=64, window_length=32, schemes=["a", "b"], **settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    check_float_graphs(model, tokenizer, "b")


@pytest.mark.parametrize(("activation", "window_length"), [("relu", 32), ("gelu", 300)])
def test_the_graph_covers_relu_long_windows_and_peepholes_of_zero(tokenizer, activation, window_length):
    config = tiny_model(tokenizer, use_discourse=True, window_length=window_length).config
    config.encoder_config.hidden_act, config.encoder_config.max_position_embeddings = activation, 300
    model = headcoref.HeadCorefModel(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        model.morpheme_rnn.rnn_lst[0].weight_c[:4] = torch.tensor([0, -0.0, 1e-30, -1e-7])
    check_float_graphs(model, tokenizer, None)


def check_float_graphs(model, tokenizer, scheme):
    reference = TorchBackend(model, tokenizer)
    graphs = onnx_graphs.build_graphs(blueprint_of(model), weights_of(model), model.config, quantise=False)
    long = " ".join(story["text"] for story in STORIES) + '\n"어디 가니?" 하고 민준이 물었다.\n서윤: 집에 간다.'
    texts = ["She", "Marian met her brother. He smiled at her."] if model.config.language == "en" else ["그", long]
    layouts = Resolver(reference).lay_out([*map(Passage, texts), Passage(SEJONG, entities=[(0, 2, "PS")])])
    found = list(OnnxBackend(model.config, tokenizer, graphs, threads=2).score(layouts, scheme))
    assert len(found) >= 2
    for ours, expected in zip(found, reference.score(layouts, scheme), strict=True):
        for name, left in vars(ours).items():
            right = getattr(expected, name)
            assert (left is None) == (right is None)
            if left is not None:
                plain = np.asarray if name == "targets" else np.exp  # The others are log-probabilities.
                np.testing.assert_allclose(plain(left), plain(right), atol=1e-4)


def test_the_bundled_graphs_are_those_of_todays_network(tmp_path, monkeypatch):
    """If not, run: headcoref export --in-place headcoref/checkpoint"""
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path))
    monkeypatch.delattr(export, "export_blueprint")
    check_float_graphs(*load_checkpoint(), None)


def test_a_checkpoint_without_graphs_is_exported_once_and_can_be_given_them(cli, tokenizer, tmp_path, monkeypatch):
    model, folder = tiny_model(tokenizer), tmp_path / "model"
    model.tokenizer = tokenizer
    model.save_pretrained(folder)
    shipped = (folder / "graphs.zip").read_bytes()
    assert b"site-packages" not in shipped and os.getcwd().encode() not in shipped
    expected = headcoref_core.load(folder, device="cpu")(SEJONG, threshold=0)
    (folder / "graphs.zip").unlink()
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path / "cache"))
    assert headcoref_core.load(folder, device="cpu")(SEJONG, threshold=0) == expected
    with monkeypatch.context() as patch:
        patch.delattr(headcoref, "load")
        assert headcoref_core.load(folder, device="cpu")(SEJONG, threshold=0) == expected
    assert cli("export", "--in-place", folder) == (0, "", "")
    assert (folder / "graphs.zip").read_bytes() == shipped


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corpus", "scheme", "least", "gap"),
    [("articles", "entities", 66, 0.5), ("novels", "characters", 58, 1), ("wiki", "ecmt", 55, 1)],
)
def test_int8_scores_close_to_torch(data, coref, torch_coref, corpus, scheme, least, gap):
    documents = read_labelled(data / f"korean/{corpus}.dev.jsonl")
    fast, plain = (
        conll_f1(sum(count_response(d, as_spans(r)) for d, r in zip(documents, results, strict=True)))
        for results in (coref(documents, scheme=scheme), torch_coref(documents, scheme=scheme))
    )
    assert fast > least
    assert abs(fast - plain) <= gap


@pytest.mark.parametrize("settings", [{"model_type": "distilbert"}, {"use_start_pointer": False}])
def test_a_model_that_the_graph_does_not_cover_runs_in_torch(tokenizer, settings):
    model = tiny_model(tokenizer, **settings)
    assert isinstance(HeadCorefPipeline(model, tokenizer, device="cpu").resolver.scorer, TorchBackend)
    with pytest.raises(ValueError, match="does not cover"):
        HeadCorefPipeline(model, tokenizer, backend="onnx", device="cpu")


def test_the_cache_is_reused_keyed_on_the_weights_and_mended(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path))
    model = tiny_model(tokenizer)
    graphs = graphs_of(model)
    (file,) = tmp_path.glob("graphs-*")
    with monkeypatch.context() as patch:
        patch.delattr(onnx_graphs, "build_graphs")
        assert graphs_of(model) == graphs

    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:5000] + bytes(100) + whole[5100:]):
        file.write_bytes(damaged)
        assert graphs_of(model) == graphs

    model.antecedent_pointer.no_mention.bias.data += 1
    assert graphs_of(model) != graphs
    assert len(list(tmp_path.glob("graphs-*"))) == 2


def test_a_home_that_cannot_be_written_still_works(tokenizer, tmp_path, monkeypatch):
    # Permissions do not stop root, but a file in the way does.
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HEADCOREF_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert set(graphs_of(tiny_model(tokenizer))) == {"reader", "linker"}


def test_an_exported_folder_starts_without_building_or_writing(cli, coref, tmp_path, monkeypatch):
    assert cli("export", tmp_path / "ready") == (0, "", "")
    assert "not empty" in cli("export", tmp_path / "ready")[2]
    assert len({file.stat().st_mode for file in (tmp_path / "ready").iterdir()}) == 1
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(onnx_graphs, "build_graphs")
    assert headcoref_core.load(tmp_path / "ready", device="cpu")(SEJONG) == coref(SEJONG)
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
