import numpy as np
import pytest
import torch
from helpers import STORIES, layout_of, tiny_model
from transformers import AutoConfig, AutoModel

from headcoref import HeadCorefConfig, HeadCorefModel, HeadCorefProcessor
from headcoref.network.batching import Batch, pad, pad_on_device
from headcoref.network.torch_backend import TorchBackend
from headcoref_core.blocks.inputs import block_input
from headcoref_core.blocks.layout import lay_out
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.text.analysis import Passage, analyse

LONG = " ".join(story["text"] for story in STORIES)
SMALL_BLOCKS = {"block_length": 40, "window_length": 24, "recent_heads": 3, "memory_size": 6}


def inputs_of(model, tokenizer, passage):
    layout = lay_out(next(analyse([passage])), model.config)
    return [block_input(layout, b, SubwordCutter(tokenizer, model.config), model.config, 0) for b in layout.blocks]


def run(model, tokenizer, *passages):
    documents = [inputs_of(model, tokenizer, Passage(p) if isinstance(p, str) else p) for p in passages]
    with torch.no_grad():
        return model(Batch.of(documents, model.device))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rnn_type": "gru", "rnn_layers": 2},
        {"rnn_type": "lstm"},
        {"use_head_targets": False},
        {"use_attention_masking": False},
        {"model_type": "distilbert", "use_self_attention": False, "use_pair_features": False},
    ],
    ids=str,
)
def test_a_padded_training_batch_scores_like_single_blocks(tokenizer, settings):
    model = tiny_model(tokenizer, **SMALL_BLOCKS, **settings)
    texts = [STORIES[0]["text"], LONG]
    together = run(model, tokenizer, *texts)
    alone = list(TorchBackend(model, tokenizer).score([layout_of(text, model.config) for text in texts], None))
    assert len(alone) == len(together.links) > 4
    for row, scores in enumerate(alone):
        heads, columns = scores.links.shape
        np.testing.assert_allclose(together.links[row, :heads, :columns].exp(), np.exp(scores.links), atol=1e-5)
        np.testing.assert_allclose(together.starts[row, :heads].exp(), np.exp(scores.starts), atol=1e-5)


def test_the_masks_forbid_later_antecedents_and_starts_outside_the_sentence(tokenizer):
    output = run(tiny_model(tokenizer), tokenizer, "민준이 왔다. 그는 자리에 앉았다.")
    assert (output.links[0].exp() > 0).tolist() == [[1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]
    # 자리 may start at itself or at 그, two morphemes back, but not at the particle between.
    assert [row.nonzero().flatten().tolist() for row in output.starts[0].exp()] == [[0], [0], [0, 2]]


@pytest.mark.parametrize(("setting", "given"), [("use_dependency", "dependencies"), ("use_entity", "entities")])
def test_given_labels_count_only_when_their_feature_is_on(tokenizer, setting, given):
    text = STORIES[0]["text"]
    with_labels = Passage(text, **{given: [(0, 2, "NP_SBJ" if given == "dependencies" else "PS_NAME")]})
    for on in (True, False):
        model = tiny_model(tokenizer, **{setting: on})
        assert torch.equal(run(model, tokenizer, text).links, run(model, tokenizer, with_labels).links) != on


@pytest.mark.parametrize("rnn_type", ["sru", "gru", "lstm"])
def test_auto_classes_restore_a_saved_model(tokenizer, tmp_path, rnn_type):
    model = tiny_model(tokenizer, rnn_type=rnn_type, schemes=["a", "b"])
    model.save_pretrained(tmp_path)
    assert AutoConfig.from_pretrained(tmp_path).schemes == ["a", "b"]
    restored = AutoModel.from_pretrained(tmp_path)
    assert isinstance(restored, HeadCorefModel)
    assert torch.equal(run(restored, tokenizer, LONG).links, run(model, tokenizer, LONG).links)


@pytest.mark.parametrize(
    "settings", [{}, dict.fromkeys(["use_discourse", "use_dropped", "use_speakers", "use_types"], True)], ids=str
)
def test_every_parameter_gets_a_gradient(tokenizer, settings):
    model = tiny_model(tokenizer, **settings)
    tensors = HeadCorefProcessor(tokenizer, model.config).collate(
        [{**story, "types": ["person"] * len(story["clusters"])} for story in STORIES]
    )
    model(**tensors).loss.backward()
    # These add the same to every score of a softmax, which cancels.
    cancelling = ("attention.self.key.bias",)
    largest = {name: float(weight.grad.abs().max()) for name, weight in model.named_parameters()}
    assert [name for name, size in largest.items() if not size > 1e-7 and not name.endswith(cancelling)] == []


def test_a_checkpoint_from_the_future_is_refused():
    with pytest.raises(ValueError, match="format version 99"):
        HeadCorefConfig(format_version=99)


@pytest.mark.parametrize(("dtype", "fill"), [(bool, 0), (np.float16, -1e4)])
def test_padding_on_the_device_gives_the_same_tensor(dtype, fill):
    arrays = [np.random.default_rng(0).integers(0, 2, shape).astype(dtype) for shape in [(3, 4), (5, 2), (1, 1)]]
    assert torch.equal(pad_on_device(arrays, torch.device("cpu"), fill), pad(arrays, torch.device("cpu"), fill))
