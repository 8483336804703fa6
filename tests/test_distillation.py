import json

import numpy as np
import pytest
import torch
from helpers import STORIES, layout_of, texts_of, tiny_encoder, train_tiny, write_jsonl

import headcoref
from headcoref.loading import load_checkpoint
from headcoref.network.batching import Batch
from headcoref.training import teachers
from headcoref.training.examples import Example, ExampleMaker
from headcoref.training.lessons import read_unlabelled
from headcoref.training.losses import step_loss, totals_of
from headcoref.training.recipe_file import read_recipe
from headcoref.training.vocabulary import trim_vocabulary
from headcoref_core.blocks.inputs import BlockScores
from headcoref_core.corpora import Document
from headcoref_core.runtime.ensemble import combine


@pytest.mark.parametrize(
    ("how", "expected"), [("average", [0.6, 0.3, 0.1]), ("maximum", [0.9 / 1.6, 0.5 / 1.6, 0.2 / 1.6])]
)
def test_combinations(how, expected):
    members = [np.log([[0.9, 0.1, 1e-30]]), np.log([[0.3, 0.5, 0.2]])]
    joined = combine([BlockScores(scores, scores) for scores in members], how)
    np.testing.assert_allclose(np.exp([joined.starts[0], joined.links[0]]), [expected] * 2)


@pytest.mark.slow
def test_an_ensemble_predicts_even_with_different_encoders(cli, members, workshop, tmp_path):
    for how in ("average", "maximum"):
        flags = ["--model", members[0], "--model", members[1], "--model", "bundled", "--combine", how, "--json"]
        assert json.loads(cli("evaluate", workshop / "stories.jsonl", *flags)[1])["conll_f1"] > 85
    with pytest.raises(ValueError, match="not one checkpoint"):
        headcoref.load(members).save_pretrained(tmp_path)
    train_tiny(workshop, tmp_path / "other", "model.block_length=64")
    with pytest.raises(ValueError, match="block_length differs"):
        headcoref.load([members[0], tmp_path / "other"])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["average", "maximum"])
def test_the_cache_holds_the_ensembles_outputs_and_is_reused(members, workshop, tmp_path, monkeypatch, how):
    corpus = write_jsonl(tmp_path / "one.jsonl", STORIES[1:2])
    settings = [f"train={corpus}", f"distillation={{teachers={members}, combine='{how}', cache='{tmp_path}/cache'}}"]
    train_tiny(workshop, tmp_path / "first", *settings)
    (file,) = (tmp_path / "cache").iterdir()
    ensemble = headcoref.load(members, combine=how).resolver.scorer
    (expected,) = ensemble.score([layout_of(STORIES[1]["text"], ensemble.config)], None)
    (cached,) = teachers.read_teacher(file)
    np.testing.assert_allclose(np.exp(cached.links), np.exp(expected.links), atol=2e-3)
    np.testing.assert_allclose(np.exp(cached.starts), np.exp(expected.starts), atol=2e-3)

    with monkeypatch.context() as patch:
        patch.delattr(teachers, "load_checkpoint")
        train_tiny(workshop, tmp_path / "second", *settings, "training.seed=2", "model.window_length=16")
    whole = file.read_bytes()
    file.write_bytes(whole[:200] + bytes(8) + whole[208:])
    train_tiny(workshop, tmp_path / "mended", *settings)
    assert file.read_bytes() == whole
    train_tiny(workshop, tmp_path / "third", *settings, f"distillation.teachers={members[:1]}")
    assert len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("form", "label_weight"), [("add", 1), ("mix", 0.8)])
def test_the_loss_is_equation_7(members, workshop, tmp_path, form, label_weight):
    corpus = write_jsonl(tmp_path / "one.jsonl", STORIES[:1])
    settings = [
        f"train={corpus}",
        "training.alpha=0.7",
        f"distillation={{teachers={members}, form='{form}', gamma=0.6}}",
    ]
    train_tiny(workshop, tmp_path / "run", *settings)
    (file,) = (tmp_path / "run/teacher-cache").iterdir()
    model, tokenizer = load_checkpoint(tmp_path / "run")
    (example,) = ExampleMaker(model.config, tokenizer)([Document(**STORIES[0])], 0)
    examples, batch = [Example(example.blocks, example.gold, file)], Batch.of([example.blocks], model.device)
    with torch.no_grad():
        output = model(batch)
    found = step_loss(model, examples, totals_of(examples), read_recipe(workshop / "tiny.toml", settings), model)

    def divergence(teacher, student):
        target = (torch.tensor(teacher).float() / 5).softmax(-1)
        return 25 * torch.nn.functional.kl_div((student / 5).log_softmax(-1), target, reduction="none").sum(-1)

    # The heads are 민준, 학교, 그 and 자리. 민준 and 그 point to 민준, and each starts at itself.
    links, starts, (teacher,) = output.links[0], output.starts[0], teachers.read_teacher(file)
    labels = -0.7 * links[range(4), [1, 0, 1, 0]].mean() - 0.3 * starts[[0, 2], 0].mean()
    is_mention = 1 - torch.tensor(teacher.links[:, 0]).float().exp()
    taught = 0.6 * divergence(teacher.links, links) + 0.4 * is_mention * divergence(teacher.starts, starts)
    assert found.item() == pytest.approx((label_weight * labels + 0.2 * taught.mean()).item(), rel=1e-4)


def test_unlabelled_text_leaves_out_what_the_student_will_be_judged_on(workshop, tmp_path):
    held_out, unseen, other = STORIES[:3]
    pages = [{"id": story["id"], "text": story["text"] + " 끝이다."} for story in (held_out, unseen)]
    raw = write_jsonl(tmp_path / "raw.jsonl", [*pages, other | {"id": unseen["id"]}])
    test = write_jsonl(tmp_path / "test.jsonl", [unseen])
    lesson = f"distillation={{teachers=['bundled'], unlabelled='{raw}', unseen=['{test}']}}"
    [[kept]] = read_unlabelled(read_recipe(workshop / "tiny.toml", [lesson]), [Document(**held_out)])
    assert (kept.text, kept.clusters) == (other["text"], None)


@pytest.mark.slow
def test_a_smaller_student_with_another_tokenizer_learns_from_unlabelled_text(
    workshop, tokenizer, torch_coref, tmp_path
):
    encoder = tiny_encoder(tokenizer, num_hidden_layers=1)
    trim_vocabulary(encoder, tokenizer, ["가"]).save_pretrained(tmp_path / "encoder")
    encoder.save_pretrained(tmp_path / "encoder")
    text = "태오는 LG Display 공장에 갔다. 그는 기계를 고쳤다. 태오는 집에 왔다."
    (tmp_path / "raw.txt").write_text(text, "utf-8")
    lesson = "distillation={teachers=['bundled'], form='mix', beta=1, temperature=1}"
    raw = f"distillation.unlabelled=[{{path='{tmp_path}/raw.txt', repeat=4}}]"
    settings = [f"encoder.name={tmp_path}/encoder", lesson, raw, "dev=[]", "training.epochs=20", "model.dropout=0"]
    train_tiny(workshop, tmp_path / "run", *settings)
    expected = texts_of(torch_coref(text))
    assert texts_of(headcoref.load(tmp_path / "run")(text)) == expected != []
