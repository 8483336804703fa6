import json

import numpy as np
import pytest
import torch
from helpers import (
    DISCOURSE,
    ROOT,
    STORIES,
    labelled,
    layout_of,
    texts_of,
    tiny_model,
    train_tiny,
    weights_in,
    write_jsonl,
)

import headcoref
from headcoref.training import choosers
from headcoref.training.examples import Example
from headcoref.training.loop import Loop
from headcoref.training.recipe_file import read_recipe
from headcoref.training.run import train
from headcoref.training.starting_point import _with_additions
from headcoref_core.blocks.inputs import block_input
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.blocks.targets import block_targets, find_gold
from headcoref_core.settings import Settings
from headcoref_core.text.annotation import Annotation, Dropped, Spoken
from headcoref_core.text.pronouns import HeadKind

SCENE = labelled("scene", "“비가 와.” [소년]1이 말했다. [노인]2은 [그]1를 보았다. 문을 닫았다.")
TEXT = SCENE["text"]
LABELS = {
    "types": ["man", "person"],
    "sentences": [[TEXT.index("문을"), len(TEXT)]],
    "dropped": [{"sentence": 0, "role": "subject", "cluster": 1}],
    "quotations": [{"start": 0, "end": 7, "cluster": 0}],
}


def right_answers(tokenizer, partly=False, **labels):
    config = Settings(**DISCOURSE)
    layout = layout_of(TEXT, config)
    block = block_input(layout, layout.blocks[0], SubwordCutter(tokenizer, config), config, 0)
    example = Example([block], find_gold(layout, Annotation(clusters=SCENE["clusters"], **labels)))
    links = block_targets(block, (example.partly_labelled() if partly else example).gold, config).links
    assert links[layout.discourse.kinds == HeadKind.NOUN].any() != partly
    names = ["nobody", *(head.string or head.kind.name for head in layout.analysis.heads)]
    asking = np.flatnonzero(layout.discourse.kinds != HeadKind.NOUN)
    return [[names[at] for at in np.flatnonzero(links[head])] for head in asking]


def test_a_question_may_point_ahead_and_an_unlabelled_one_is_not_scored(tokenizer):
    labels = {"dropped": [Dropped(TEXT.index("문을"), len(TEXT), "subject", 1)], "quotations": [Spoken(0, 7, 0)]}
    nobody = ["nobody"]
    assert right_answers(tokenizer, **labels) == [["소년"], nobody, nobody, ["QUOTATION", "소년"], nobody, ["노인"]]
    assert right_answers(tokenizer) == [[], [], [], ["소년"], [], []]


def test_free_labels_score_only_the_questions_that_they_answer(tokenizer):
    dropped = [Dropped(TEXT.index("문을"), len(TEXT), "subject", 1)]
    assert right_answers(tokenizer, partly=True, dropped=dropped) == [[], [], [], ["소년"], [], ["노인"]]


def test_additions_keep_what_a_checkpoint_has_learned(tokenizer):
    model = tiny_model(tokenizer)
    grown = _with_additions(model, list(DISCOURSE)).state_dict()
    for name, weight in model.state_dict().items():
        assert torch.equal(grown[name][tuple(map(slice, weight.shape))], weight)
    assert len(grown["features.table.weight"]) > len(model.features.table.weight)


@pytest.mark.slow
def test_a_recipe_teaches_types_dropped_subjects_and_speakers_and_fits_the_choosers(workshop, tmp_path, monkeypatch):
    monkeypatch.setattr(choosers, "_FEWEST_CHOICES", 1)
    corpus = write_jsonl(tmp_path / "scenes.jsonl", [SCENE | LABELS, SCENE | LABELS | {"id": "apart"}, *STORIES[:2]])
    settings = [f"model.{name}=true" for name in DISCOURSE]
    settings += [
        f"train=[{{path='scenes.jsonl', data_dir='{tmp_path}', held_out='apart', repeat=20}}]",
        f"dev='{corpus}'",
    ]
    train_tiny(workshop, tmp_path / "network", *settings, "training={fit_choosers=false, epochs=4}", "dev=[]")
    only_choosers = [f"checkpoint={tmp_path}/network", f"output={tmp_path}/run", "training.epochs=0", *settings]
    assert train(read_recipe(ROOT / "recipes/fine-tune.toml", only_choosers))["best"]["measures"]["speakers"] == 100
    before, after = (json.loads((tmp_path / name / "config.json").read_text()) for name in ("network", "run"))
    assert not before["choosers"] and "question: own turn" in after["choosers"][0]
    torch.testing.assert_close(weights_in(tmp_path / "run"), weights_in(tmp_path / "network"), atol=0, rtol=0)
    for members in (1, 2):
        result = headcoref.load([tmp_path / "run"] * members, backend="torch")(TEXT, dropped=True, speakers=True)
        assert texts_of(result) == [["소년", "그"], ["노인"]]
        assert [cluster["type"] for cluster in result["clusters"]] == ["man", "person"]
        assert [item["cluster"] for item in result["quotations"] + result["dropped"]] == [0, 1]


def test_the_chooser_learns_what_the_pointer_misses():
    random, choices = np.random.default_rng(0), []
    for _ in range(2000):
        cued = np.arange(3) == random.integers(3)
        choices.append(choosers.Choice(np.column_stack([random.normal(0, 0.1, 3), cued]).astype(np.float32), cued))
    chooser = choosers._fit(choices, seed=0)
    assert np.mean([chooser(0, [], choice.features)[choice.right] for choice in choices]) > 0.8


def test_a_run_resumes_as_it_began_after_its_checkpoint_has_gained_the_additions(
    workshop, tokenizer, tmp_path, monkeypatch
):
    def save(model):
        model.tokenizer = tokenizer
        model.save_pretrained(tmp_path / "start")

    def fine_tune(output):
        settings = [f"checkpoint={tmp_path}/start", f"output={output}", f"train={corpus}", f"dev={corpus}"]
        train(read_recipe(ROOT / "recipes/fine-tune.toml", [*settings, "training={epochs=1, save_steps=1}"]))

    def interrupt(loop):
        raise KeyboardInterrupt

    corpus = workshop / "stories.jsonl"
    save(tiny_model(tokenizer))
    fine_tune(tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_validate", interrupt)
        fine_tune(tmp_path / "broken")
    save(tiny_model(tokenizer, **DISCOURSE))
    fine_tune(tmp_path / "broken")
    torch.testing.assert_close(weights_in(tmp_path / "broken"), weights_in(tmp_path / "whole"), atol=0, rtol=0)
