import json

import numpy as np
import pytest
import torch
from helpers import ROOT, SEJONG, STORIES, check_result, texts_of, tiny_encoder, train_tiny
from transformers import pipeline

import headcoref
from headcoref.baselines.inputs import SpanDocument, head_positions
from headcoref.baselines.span_ranker import SpanRankerModel
from headcoref.baselines.spans import SpanScorer, best_spans
from headcoref.hub.span_ranker_config import SpanRankerConfig
from headcoref.training.examples import ExampleMaker
from headcoref.training.recipe_file import read_recipe
from headcoref_core.blocks.inputs import MASKED
from headcoref_core.corpora import Document
from headcoref_core.errors import InputError

SYSTEMS = ("e2e-coref", "c2f-coref", "bert-coref")


def switches_of(system, workshop):
    own_data = [f"data_dir='{workshop}'", "train='stories.jsonl'", "dev=[]", "encoder.vocabulary=[]"]
    recipe = read_recipe(ROOT / "recipes" / "comparison" / f"{system}.toml", own_data)
    switches = [f"span_ranker.{key}={json.dumps(value)}" for key, value in recipe.span_ranker.model_dump().items()]
    return [*switches, f"model.rnn_type='{recipe.model.rnn_type}'", f"training.freeze='{recipe.training.freeze}'"]


@pytest.fixture(scope="module")
def rankers(workshop):
    small = ["span_ranker={scorer_size=32, span_ratio=0.4}", "training={epochs=30, patience=30}", "model.dropout=0.0"]
    return {name: train_tiny(workshop, workshop / name, *switches_of(name, workshop), *small) for name in SYSTEMS}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.slow
def test_each_system_learns_and_resolves_through_the_pipeline(rankers, workshop, system):
    assert rankers[system]["best"]["mean"] > 80
    coref = pipeline("korean-coref", model=str(workshop / system))
    assert texts_of(coref(STORIES[0]["text"])) == [["민준", "그"]]
    texts = ["", "비", "…", SEJONG * 80]
    for text, result in zip(texts, coref(texts), strict=True):
        check_result(text, result)


def test_the_quick_mention_scorer_is_a_network_over_whole_span_vectors():
    torch.manual_seed(0)
    scorer = SpanScorer(6, SpanRankerConfig(max_mention_length=4, feature_size=3, scorer_size=5))
    states, sentences = torch.randn(7, 6), torch.tensor([0, 0, 0, 0, 0, 1, 1])
    scores = scorer.scores(states, sentences)
    starts, widths = torch.nonzero(scores > MASKED).T
    assert len(starts) == (4 + 4 + 3 + 2 + 1) + (2 + 1)
    first_layer = torch.cat([*scorer.parts.weight.chunk(3), scorer.width_part.weight], dim=1)
    hidden = scorer.represent(states, starts, starts + widths) @ first_layer.T + scorer.width_part.bias
    torch.testing.assert_close(scores[starts, widths], scorer.output(hidden.relu())[:, 0])


@pytest.mark.parametrize("seed", range(5))
def test_pruning_keeps_the_best_spans_that_do_not_cross(seed):
    scores = torch.randn(30, 6, generator=torch.Generator().manual_seed(seed))
    scores[torch.arange(30)[:, None] + torch.arange(6) >= 30] = MASKED
    expected = []
    for start, width in sorted(np.ndindex(30, 6), key=lambda span: -scores[span]):
        end = start + width
        if len(expected) < 20 and not any(a < start <= b < end or start < a <= end < b for a, b in expected):
            expected.append((start, end))
    assert list(zip(*(edges.tolist() for edges in best_spans(scores, 20)), strict=True)) == sorted(expected)


def test_string_relations_reach_across_blocks(tokenizer):
    config = SpanRankerModel.from_encoder(tiny_encoder(tokenizer), block_length=8).config
    [example] = ExampleMaker(config, tokenizer)([Document(id=1, text="서울은 크다. 비가 내렸다. 서울로 갔다.")], 0)
    document, heads = SpanDocument.of(example.blocks, "cpu"), torch.tensor(head_positions(example.blocks))
    assert len(example.blocks) > 1
    assert (document.relations_between(heads[-1:], heads[:2]) & 3).tolist() == [3, 0]
    assert document.relations_between(heads[-1:] + 1, heads[:1]).tolist() == [0]


@pytest.mark.slow
def test_one_command_prints_the_main_table(cli, rankers, members, workshop):
    arguments = ("compare", workshop / "stories.jsonl", members[0], workshop / "bert-coref", "--rounds", 1)
    header, _, pointer, ranker, floor = (
        [cell.strip() for cell in row.split("|")[1:-1]] for row in cli(*arguments)[1].splitlines()
    )
    assert header == ["Model", "MUC", "B³", "CEAF-φ4", "CoNLL F1", "Δ", "Documents a second", "Peak GB"]
    assert float(ranker[4].split()[0]) == pytest.approx(rankers["bert-coref"]["best"]["mean"], abs=0.1)
    assert floor[0].startswith("string match") and floor[5].startswith("-")
    assert all(float(cell) > 0 for cell in pointer[6:] + ranker[6:])


def test_what_a_ranker_cannot_do_is_refused(rankers, members, workshop, tmp_path):
    ranker = str(workshop / "bert-coref")
    with pytest.raises(ValueError, match="ensemble"):
        headcoref.load([members[0], ranker])(SEJONG)
    with pytest.raises(ValueError, match="ONNX graph does not cover"):
        headcoref.load(ranker, backend="onnx", device="cpu")
    with pytest.raises(InputError, match="no pointers to teach"):
        train_tiny(workshop, tmp_path / "a", f"distillation.teachers=['{ranker}']")
    with pytest.raises(InputError, match="without teachers"):
        train_tiny(workshop, tmp_path / "b", "span_ranker={}", f"distillation.teachers=['{members[0]}']")
