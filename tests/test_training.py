import json

import pytest
import torch
from helpers import ROOT, STORIES, run_python, texts_of, tiny_encoder, train_tiny, weights_in, write_jsonl

import headcoref
from headcoref.loading import load_checkpoint
from headcoref.training.encoders import cut_down
from headcoref.training.loop import Loop
from headcoref.training.recipe import Encoder
from headcoref.training.recipe_file import read_recipe
from headcoref.training.run import train
from headcoref.training.vocabulary import add_pieces, trim_vocabulary
from headcoref_core.errors import InputError


@pytest.mark.slow
def test_a_tiny_model_learns_its_corpus_with_blank_documents_in_it(workshop, tmp_path):
    blanks = [{"id": n, "text": text, "clusters": []} for n, text in enumerate(["", " ", "\n", "\u200b", "그녀", "."])]
    corpus = write_jsonl(tmp_path / "corpus.jsonl", blanks + STORIES)
    settings = [f"train={corpus}", f"dev={corpus}", "training={epochs=40, patience=40}", "model.dropout=0"]
    assert train_tiny(workshop, tmp_path / "run", *settings)["best"]["mean"] == pytest.approx(100)
    coref = headcoref.load(tmp_path / "run", backend="torch")
    assert texts_of(coref(STORIES[0]["text"])) == [["민준", "그"]]


@pytest.mark.slow
def test_training_stops_early_and_keeps_the_best_epoch(workshop, tmp_path, cli):
    report = train_tiny(workshop, tmp_path, "training={epochs=300, patience=2, warmup=0}")
    assert len(report["history"]) == report["best"]["epoch"] + 2 < 300
    _, output, _ = cli("evaluate", workshop / "stories.jsonl", "--model", tmp_path, "--backend", "torch", "--json")
    assert json.loads(output)["conll_f1"] == pytest.approx(report["best"]["mean"], abs=1e-3)


def test_an_interrupted_run_resumes_to_the_same_weights(workshop, tmp_path, monkeypatch):
    settings = ["training={epochs=3, save_steps=3}"]
    train_tiny(workshop, tmp_path / "whole", *settings)
    step, steps_run = Loop._step, []

    def failing_step(loop, examples):
        steps_run.append(loop.progress.step)
        if steps_run == list(range(8)):
            raise KeyboardInterrupt
        return step(loop, examples)

    monkeypatch.setattr(Loop, "_step", failing_step)
    with pytest.raises(KeyboardInterrupt):
        train_tiny(workshop, tmp_path / "broken", *settings)
    with pytest.raises(InputError, match="another recipe"):
        train_tiny(workshop, tmp_path / "broken", *settings, "training.seed=2")
    train_tiny(workshop, tmp_path / "broken", *settings)
    assert steps_run[8:] == list(range(6, 12))
    whole, resumed = (weights_in(tmp_path / name) for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)


@pytest.mark.slow
def test_the_script_shows_progress_and_never_overwrites_another_checkpoint(workshop, tmp_path):
    done = run_python(ROOT / "train_accelerate.py", workshop / "tiny.toml", "--set", f"output={tmp_path}")
    assert b"8/8" in done.stderr
    assert b"epoch 2: dev CoNLL F1" in done.stdout
    written = (tmp_path / "model.safetensors").stat().st_mtime_ns
    assert train_tiny(workshop, tmp_path)["steps"] == 8
    with pytest.raises(InputError, match="already holds another checkpoint"):
        train_tiny(workshop, tmp_path, "training.seed=2")
    assert (tmp_path / "model.safetensors").stat().st_mtime_ns == written


def test_a_trimmed_vocabulary_keeps_its_vectors_and_true_offsets(tokenizer):
    encoder = tiny_encoder(tokenizer)
    before = encoder.get_input_embeddings().weight.clone()
    trimmed = trim_vocabulary(encoder, tokenizer, ["Korea"] * 3)
    assert len(trimmed) == encoder.config.vocab_size < len(tokenizer)
    assert trimmed.tokenize("세종 Korea") == tokenizer.tokenize("세종 Korea")
    kept = encoder.get_input_embeddings().weight[trimmed.convert_tokens_to_ids("▁Korea")]
    assert torch.equal(kept, before[tokenizer.convert_tokens_to_ids("▁Korea")])
    text = "Москва 𠀋 Japan 세종"
    start, end = trimmed(text, return_offsets_mapping=True)["offset_mapping"][-1]
    assert text[start:end].strip() == "세종"


def test_a_new_piece_shortens_a_word_and_starts_from_its_parts(tokenizer):
    encoder, word = tiny_encoder(tokenizer), "뭉게구름솜"
    parts = encoder.get_input_embeddings().weight[tokenizer(word, add_special_tokens=False).input_ids]
    longer = add_pieces(encoder, tokenizer, [f"“{word}” {word}"], 20)
    assert len(parts) > 1 and longer.tokenize(word) == [f"▁{word}"]
    assert longer.tokenize(f"“{word}”")[-1] == "”"
    start = encoder.get_input_embeddings().weight[longer.convert_tokens_to_ids(f"▁{word}")]
    assert torch.cosine_similarity(start, parts.mean(0), dim=0).item() == pytest.approx(1)


def test_narrowing_cuts_the_units_that_never_vary_and_keeps_the_output(tokenizer):
    encoder, texts = tiny_encoder(tokenizer).eval(), [story["text"] for story in STORIES]
    for layer in encoder.encoder.layer:
        layer.intermediate.dense.weight.data[::2], layer.intermediate.dense.bias.data[::2] = 0, 1
    ids = torch.tensor([tokenizer(texts[0]).input_ids])
    before = encoder(ids).last_hidden_state
    cut_down(encoder, tokenizer, Encoder(feed_forward=16), texts)
    assert encoder.encoder.layer[0].output.dense.weight.shape == (16, 16)
    torch.testing.assert_close(encoder(ids).last_hidden_state, before, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_a_checkpoint_is_cut_down_and_learns_from_its_whole_self(members, workshop, tmp_path):
    corpus, lesson = workshop / "stories.jsonl", f"distillation={{teachers=['{members[0]}'], hint=1.0}}"
    settings = [f"checkpoint={members[0]}", f"output={tmp_path}", f"train={corpus}", f"dev={corpus}", lesson]
    settings += ["encoder={layers=[1], feed_forward=24, new_pieces=5}", "training={epochs=12, learning_rate=0.01}"]
    assert train(read_recipe(ROOT / "recipes/fine-tune.toml", settings))["best"]["mean"] > 80
    whole, small = (load_checkpoint(folder)[0].config.encoder_config for folder in (members[0], tmp_path))
    assert (small.num_hidden_layers, small.intermediate_size, small.vocab_size) == (1, 24, whole.vocab_size + 5)


def test_a_run_that_diverges_stops_and_saves_no_model(cli, workshop, tmp_path):
    code, _, errors = cli(
        "train", workshop / "tiny.toml", "--set", f"output={tmp_path}", "--set", "training.learning_rate=1e9"
    )
    assert code == 1 and "training diverged by step" in errors.splitlines()[-1]
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.parametrize(("save_steps", "file"), [(1, "/training-state.safetensors"), (0, "")])
def test_a_full_disk_is_one_line_with_the_path(cli, workshop, tmp_path, save_steps, file):
    resource = pytest.importorskip("resource")
    flags = ["--set", f"output={tmp_path}", "--set", f"training.save_steps={save_steps}"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        code, _, errors = cli("train", workshop / "tiny.toml", *flags)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == 1 and errors.splitlines()[-1].startswith(f"headcoref: {tmp_path}{file}: ")
    assert cli("train", workshop / "tiny.toml", *flags)[0] == 0
    assert len({path.stat().st_mode for path in tmp_path.iterdir() if path.is_file()}) == 1


def test_a_share_of_the_starting_weights_is_mixed_back_in(workshop, tmp_path):
    for share in (0.0, 0.25, 1.0):
        train_tiny(workshop, tmp_path / str(share), "dev=[]", f"training={{epochs=1, keep_start={share}}}")
    trained, mixed, start = (weights_in(tmp_path / name)["features.table.weight"] for name in ("0.0", "0.25", "1.0"))
    assert not torch.allclose(trained, start)
    torch.testing.assert_close(mixed, 0.75 * trained + 0.25 * start)
