"""The model among transformers' own tools."""

import copy
import json
import multiprocessing

import pytest
import torch
from helpers import SEJONG, STORIES, WITHOUT_PACKAGE, run_python, texts_of, tiny_model
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments, pipeline
from transformers.pipelines.pt_utils import KeyDataset

import headcoref
from headcoref.network.torch_backend import TorchBackend
from headcoref.training.examples import ExampleMaker
from headcoref.training.losses import step_loss, totals_of
from headcoref.training.recipe_file import read_recipe
from headcoref_core.corpora import Document

TEXTS, CLUSTERS = ([story[key] for story in STORIES] for key in ("text", "clusters"))
EVERYTHING = dict.fromkeys(["use_discourse", "use_dropped", "use_speakers", "use_types"], True)


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    model, folder = tiny_model(tokenizer, dropout=0.0), tmp_path_factory.mktemp("untrained")
    model.tokenizer = tokenizer
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def processor(folder):
    return AutoProcessor.from_pretrained(folder)


@pytest.fixture
def model(folder):
    return AutoModel.from_pretrained(folder)


def test_the_loss_is_that_of_our_own_loop(model, processor, workshop):
    assert isinstance(processor, headcoref.HeadCorefProcessor)
    examples = ExampleMaker(model.config, processor.tokenizer)([Document(**story) for story in STORIES], 0)
    expected = step_loss(model, examples, totals_of(examples), read_recipe(workshop / "tiny.toml"), model)
    output = model(**processor(TEXTS, clusters=CLUSTERS, return_tensors="pt"))
    assert output.loss.item() == output[0].item() == pytest.approx(expected.item())
    assert model(**processor(TEXTS)).loss is None
    one, listed = processor(TEXTS[0], clusters=CLUSTERS[0]), processor(TEXTS[:1], clusters=CLUSTERS[:1])
    torch.testing.assert_close(dict(one), dict(listed))


def test_a_batch_without_a_noun_has_no_loss(model, processor):
    assert model(**processor(["", "."], clusters=[[], []])).loss.item() == 0


def test_types_dropped_subjects_and_speakers_are_taught(tokenizer):
    model, text = tiny_model(tokenizer, **EVERYTHING), '민준이 왔다. 자리에 앉았다. "춥다." 하고 그가 말했다.'
    processor = headcoref.HeadCorefProcessor(tokenizer, model.config)
    labels = {
        "types": ["person"],
        "dropped": [{"start": 12, "end": 15, "role": "subject", "cluster": 0}],
        "quotations": [{"start": 17, "end": 22, "cluster": 0}],
    }
    choices = [{}, *({name: value} for name, value in labels.items())]
    losses = [model(**processor(text, clusters=[[(0, 2), (26, 27)]], **more)).loss.item() for more in choices]
    assert len(set(losses)) == 4


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"clusters": [[], []]}, "2 entries for 1 texts"),
        ({"clusters": [[[(0, 2), (16, 99)]]]}, r"Text 0: a mention of cluster 0, \(16, 99\), is not a span"),
        ({"clusters": [[(0, 2), (16, 17)]]}, "pair of whole numbers"),
        ({"cluster": [[]]}, "Unknown option 'cluster'"),
        ({"clusters": [[[(0, 2)]]], "types": [["king"]]}, "types must give"),
        ({"clusters": [[]], "quotations": [[{"start": 0, "end": 2, "cluster": 0}]]}, "there are 0 clusters"),
    ],
    ids=str,
)
def test_wrong_labels_are_refused(processor, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        processor([SEJONG], **labels)


@pytest.mark.slow
def test_a_trainer_fine_tunes_the_model(model, processor, tmp_path):
    arguments = TrainingArguments(
        tmp_path, num_train_epochs=30, per_device_train_batch_size=2, learning_rate=0.01, remove_unused_columns=False,
        save_strategy="no", use_cpu=True, disable_tqdm=True,
    )  # fmt: skip
    trainer = Trainer(model, arguments, processor.collate, STORIES, STORIES, processing_class=processor)
    before, expected = trainer.evaluate()["eval_loss"], [["민준", "그"]]
    assert texts_of(model.predict(TEXTS[0])) != expected
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before / 5
    assert texts_of(model.predict(TEXTS[0])) == expected
    trainer.save_model()
    assert headcoref.load(tmp_path, device="cpu")(TEXTS) == model.predict(TEXTS)


@pytest.mark.slow
def test_remote_code_alone_prepares_trains_and_predicts(folder, model, processor, tmp_path):
    script = f"""{WITHOUT_PACKAGE}
sys.modules["headcoref_core"] = None
del sys.modules["accelerate"]
import json
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments
rows = json.load(sys.stdin)
model = AutoModel.from_pretrained({str(folder)!r}, trust_remote_code=True)
AutoProcessor.from_pretrained({str(folder)!r}, trust_remote_code=True).save_pretrained("processor")
processor = AutoProcessor.from_pretrained("processor", trust_remote_code=True)
answers = [model(**processor.collate(rows)).loss.item(), model.predict(rows[1]["text"], threshold=0.1)]
arguments = TrainingArguments("tuned", max_steps=3, learning_rate=0.01, remove_unused_columns=False, use_cpu=True)
trainer = Trainer(model, arguments, processor.collate, rows, processing_class=processor)
trainer.train()
trainer.save_model()
model, processor = (kind.from_pretrained("tuned", trust_remote_code=True) for kind in (AutoModel, AutoProcessor))
print(json.dumps([*answers, model(**processor.collate(rows)).loss.item()]))
"""
    done = run_python("-c", script, cwd=tmp_path, env={"HF_HOME": str(tmp_path)}, input=json.dumps(STORIES).encode())
    loss, result, tuned_loss = json.loads(done.stdout.splitlines()[-1])
    assert tuned_loss < loss == pytest.approx(model(**processor.collate(STORIES)).loss.item())
    assert result == headcoref.load(model, backend="torch", device="cpu")(TEXTS[1], threshold=0.1)
    assert result["clusters"]


def test_predict_answers_as_the_pipeline_and_leaves_the_mode_alone(folder, model):
    expected = pipeline(model=str(folder), device="cpu")(TEXTS, threshold=0.1)
    assert list(model.train().predict(iter(TEXTS), threshold=0.1)) == expected
    assert model.training
    assert copy.deepcopy(model).predict(TEXTS, threshold=0.1) == expected


@pytest.mark.parametrize("through_data", [False, True])
def test_changed_weights_reach_the_onnx_back_end(model, through_data):
    coref = headcoref.load(model, backend="onnx", threshold=0.1)
    assert coref(TEXTS[1])["clusters"]
    bias = model.antecedent_pointer.no_mention.bias
    with torch.no_grad():
        (bias.data if through_data else bias).add_(100)
    assert coref(TEXTS[1])["clusters"] == []


def test_another_dtype_is_honoured_in_torch_and_refused_in_onnx(folder):
    coref = headcoref.load(folder, dtype="bfloat16", device="cpu")
    assert isinstance(coref.resolver.scorer, TorchBackend) and coref.model.dtype == torch.bfloat16
    assert coref(TEXTS[1], threshold=0.1)["clusters"]
    with pytest.raises(ValueError, match="does not cover dtype=torch.bfloat16"):
        pipeline("korean-coref", model=str(folder), dtype="bfloat16", backend="onnx")


def test_added_tokens_survive_saving(model, tmp_path):
    expected, tokenizer = model.predict(TEXTS, threshold=0.1), model.find_tokenizer()
    tokenizer.add_tokens(["똠방각하"])
    assert model.resize_token_embeddings(len(tokenizer)).num_embeddings == len(tokenizer)
    model.save_pretrained(tmp_path)
    coref = headcoref.load(tmp_path, device="cpu", threshold=0.1)
    assert coref([*TEXTS, "똠방각하가 왔다."])[:-1] == expected


def test_a_key_dataset_is_read_lazily(coref):
    results = coref(KeyDataset(STORIES, "text"), num_workers=2, batch_size=2)
    assert [next(results), *results] == coref(TEXTS)


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_fork_after_a_call_in_torch_answers():
    script = f"""
import multiprocessing, headcoref
coref = headcoref.load(backend="torch", device="cpu", threads=2)
def resolve(text):
    return coref(text)
expected = resolve({SEJONG!r} * 5)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(resolve, [{SEJONG!r} * 5]).get(120) == expected
"""
    run_python("-c", script, env={"OMP_NUM_THREADS": "2"})
