import itertools
import json
import shutil
from random import Random

import numpy as np
import pytest
import spacy
import torch
from gap_fixture import HEADER, build_workshop, cells_of, passage_of, stories, write_tsv
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from headcoref.gap import rank_names
from headcoref.gap.attention import VARIANTS, head_scores
from headcoref.gap.end_to_end import same_cluster
from headcoref.gap.finder import SPACY_MODEL, Finder
from headcoref.gap.passages import SETTINGS, Row
from headcoref.gap.ranker_features import word_weights
from headcoref.gap.renaming import Renamer, with_other_gender
from headcoref.gap.scoring import score_answers
from headcoref.gap.study import HeadStudy, accuracy_by_band
from headcoref.gap.systems import SYSTEMS, TRAINED, answers_of, open_system
from headcoref.gap.toolkit import Toolkit
from headcoref.gap.training import train_system
from headcoref.gap.tsv import read_rows
from headcoref.gap.weights import weights_file
from headcoref.network.torch_backend import _using_threads
from headcoref_core.errors import InputError

EPOCHS = {"ranker-static": 20, "ranker-bert": 20, "end-to-end": 25, "fine-tuned": 60}
needs_english_model = pytest.mark.skipif(not spacy.util.is_package(SPACY_MODEL), reason=f"needs spaCy's {SPACY_MODEL}")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_workshop(tmp_path_factory.mktemp("gap"))


@pytest.fixture(scope="module")
def toolkit(shop):
    return Toolkit(str(shop / "bert"), str(shop / "spacy"), "cpu")


@pytest.fixture(scope="module")
def rows(shop):
    return read_rows(shop / "stories.tsv", labelled=True)


@pytest.fixture(scope="module")
def weights(shop, toolkit, rows):
    for name, epochs in EPOCHS.items():
        train_system(name, rows, rows[::5], shop / "weights", toolkit, epochs)
    return shop / "weights"


@pytest.fixture
def parts(shop):
    return ["--encoder", shop / "bert", "--spacy-model", shop / "spacy", "--device", "cpu"]


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("name", TRAINED)
def test_each_trained_system_learns_the_stories(cli, shop, weights, parts, tmp_path, name, setting):
    arguments = ["--system", name, "--candidates", setting, "--weights", weights, "-o", tmp_path / "answers.tsv"]
    assert cli("gap", shop / "stories.tsv", *arguments, *parts) == (0, "", "")
    assert json.loads(cli("gap-score", shop / "stories.tsv", tmp_path / "answers.tsv", "--json")[1])["overall"] > 90


@pytest.mark.slow
@pytest.mark.parametrize("name", SYSTEMS)
def test_answers_do_not_depend_on_the_gold_columns(cli, shop, weights, parts, tmp_path, name):
    blanked = [
        ["?" if "coref" in title else cell for title, cell in zip(HEADER, row, strict=True)] for row in stories()
    ]
    arguments = ["--system", name, "--weights", weights, *parts, *["--head", "2.1"] * (name == "attention")]
    code, output, _ = cli("gap", write_tsv(tmp_path / "blank.tsv", blanked), *arguments)
    assert code == 0 and output == cli("gap", shop / "stories.tsv", *arguments)[1]
    identifiers, *truths = zip(*(line.split("\t") for line in output.splitlines()), strict=True)
    assert list(identifiers) == [row[0] for row in blanked] and set(sum(truths, ())) == {"TRUE", "FALSE"}


def test_the_found_setting_hides_the_given_names(rows, toolkit):
    class Spy:
        def rank(self, passages):
            self.names = {passage.names for passage in passages}
            return open_system("attention-mode", None, toolkit).rank(passages)

    answers_of(spy := Spy(), rows, "found")
    assert spy.names == {()}


@pytest.mark.slow
@pytest.mark.parametrize("name", SYSTEMS)
def test_odd_passages_are_ranked(toolkit, weights, name):
    system = open_system(name, weights, toolkit, (1, 1))
    assert system.rank([]) == [] and system.rank([passage_of("{she}")])[0].candidates == []
    odd = passage_of(
        "[SEP 😀 \ud800\x00 Anna] met [\u200bBeth Beth Beth Beth Beth Beth Beth Beth Beth Beth Beth], {she}."
    )
    assert all(0 <= score <= 1.001 for setting in SETTINGS for score in system.rank([odd.as_in(setting)])[0].scores)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["attention", "end-to-end", "fine-tuned"])
def test_a_name_beyond_the_encoders_window_is_reported_and_scores_nothing(toolkit, weights, name):
    passage = passage_of("[Anna] " + "walked home " * 99 + "with [Beth], and {she} fell" + " asleep" * 99)
    with pytest.warns(UserWarning, match="'Anna' at offset 0 is too far"):
        scores = open_system(name, weights, toolkit, (1, 1)).rank([passage])[0].scores
    assert scores[0] == 0 < scores[1]


def test_a_names_attention_is_the_mean_over_its_subwords_of_all_their_occurrences(toolkit):
    passage = passage_of("[Clara Holm] bit [Anna], and Clara bit {her}.")
    model = toolkit.frozen_encoder(**toolkit.tokenizer(passage.text, return_tensors="pt"), output_attentions=True)
    row = model.attentions[1][0, 0, 9].tolist()
    expected = [(row[1] + row[7] + row[2]) / 2, row[4]]
    assert head_scores(toolkit.encode([passage])[0], passage.names)[1, 0] == pytest.approx(expected, rel=0.1)


def test_the_variants_combine_heads():
    scores = np.zeros((5, 2, 3))
    scores[:3, :, 0], scores[3, :, 1], scores[4, :, 2] = 0.1, 0.9, 0.5
    assert [rule(scores).argmax() for rule in VARIANTS.values()] == [0, 1, 2]


def test_the_rankers_words_are_the_papers(toolkit):
    passage = passage_of("Then [Clara Holm] walked home at night with a dog. {She} fell.")
    document = toolkit.finder.parse([passage])[0]
    vectors = word_weights(document, passage.names)[0]
    words = [" ".join(document[int(index)].text for index in vector.nonzero()[0]) for vector in vectors]
    assert words[:6] == ["Clara", "Holm", "", "Then", "walked", "home"]
    assert words[8:] == ["walked home at night with", "Then", "Then Clara Holm walked home at night with a dog ."]


def test_the_chance_of_sharing_a_cluster_is_that_of_all_link_choices():
    links = torch.rand(5, 5, generator=torch.Generator().manual_seed(0)).tril()
    links /= links.sum(1, keepdim=True)  # The diagonal is the chance of no antecedent.
    expected = torch.zeros(5, 5)
    for choices in itertools.product(*(range(span + 1) for span in range(5))):
        firsts = torch.arange(5)
        for span, antecedent in enumerate(choices):
            firsts[span] = firsts[antecedent]
        expected += links[range(5), choices].prod() * (firsts[:, None] == firsts)
    torch.testing.assert_close(same_cluster(links), expected)


def test_renaming_keeps_the_spans_on_the_names(rows):
    rename, random = Renamer(rows), Random(0)
    renamed = [rename(row, random).passage for row in rows]
    for old, new in zip((row.passage for row in rows), renamed, strict=True):
        assert new[new.pronoun] == old[old.pronoun]
        assert new.text.startswith("{} walked home with {} at".format(*(new[name] for name in new.names)))
    assert sum(new.text != row.passage.text for new, row in zip(renamed, rows, strict=True)) > len(rows) / 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("She thanked her father.", "He thanked his mother."),
        ("He gave her a book, and saw her.", "She gave him a book, and saw him."),
        ("His sister said that it was his.", "Her brother said that it was hers."),
        ("He met the other shepherd there.", "She met the other shepherd there."),
    ],
)
def test_the_other_gender_changes_whole_words_and_keeps_the_spans(before, after):
    pronoun, rest = before.split(" ", 1)
    row = with_other_gender(Row("1", passage_of(f"{{{pronoun}}} {rest} [Kim] and [Lee] left."), (True, False)))
    assert row.passage.text == f"{after} Kim and Lee left."
    assert [row.passage[span] for span in (row.passage.pronoun, *row.passage.names)] == [after.split()[0], "Kim", "Lee"]
    assert row.gold == (True, False)


def test_each_passage_is_encoded_once_and_a_damaged_entry_again(shop, rows, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCOREF_CACHE", str(tmp_path))

    def run():
        toolkit, counts = Toolkit(str(shop / "bert"), str(shop / "spacy")), []
        toolkit.frozen_encoder.embeddings.register_forward_hook(lambda _, __, output: counts.append(len(output)))
        return [answers_of(open_system(n, None, toolkit), rows, s) for n in VARIANTS for s in SETTINGS], sum(counts)

    answers, count = run()
    assert count == len(rows) and run() == (answers, 0)
    next(tmp_path.rglob("*.zip")).write_bytes(b"cut")
    assert run()[1] == 1


def test_a_cache_that_cannot_be_written_is_only_a_warning(toolkit, rows, shop, monkeypatch):
    monkeypatch.setenv("HEADCOREF_CACHE", str(shop / "stories.tsv"))
    with pytest.warns(UserWarning, match="encodings are not kept"):
        assert len(toolkit.encode([row.passage for row in rows])) == len(rows)


@pytest.mark.parametrize("name", ["end-to-end", "fine-tuned"])
def test_a_resumed_run_gives_the_same_weights(toolkit, rows, tmp_path, name):
    def stop(epoch):
        raise KeyboardInterrupt

    train_system(name, rows[:20], rows[:4], tmp_path / "whole", toolkit, 3)
    with pytest.raises(KeyboardInterrupt):
        train_system(name, rows[:20], rows[:4], tmp_path / "cut", toolkit, 3, report=stop)
    with pytest.raises(InputError, match="other data"):
        train_system(name, rows[:19], rows[:4], tmp_path / "cut", toolkit, 3)
    train_system(name, rows[:20], rows[:4], tmp_path / "cut", toolkit, 3, report=(epochs := []).append)
    whole, cut = (safe_open(weights_file(tmp_path / run, name), "pt") for run in ("whole", "cut"))
    assert [epoch["epoch"] for epoch in epochs] == [2, 3] and whole.metadata() == cut.metadata()
    tensors = (load_file(weights_file(tmp_path / run, name)) for run in ("whole", "cut"))
    torch.testing.assert_close(*tensors, atol=0, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINED)
def test_two_threads_give_the_same_gradients_each_time(toolkit, rows, name):
    system = TRAINED[name](toolkit).eval()
    lessons = system.lessons(rows * 3)(Random(0))  # Enough for torch to split a sum between the threads.

    def gradients():
        system.zero_grad()
        system.loss(lessons).backward()
        return {key: weight.grad for key, weight in system.named_parameters() if weight.grad is not None}

    with _using_threads(2):
        first, second = gradients(), gradients()
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    # A bias that every candidate shares cancels in a softmax, so only the matrices must learn.
    matrices = [key for key, weight in system.named_parameters() if weight.requires_grad and weight.ndim > 1]
    assert matrices and [key for key in matrices if key not in first or not first[key].any()] == []


def test_the_training_command_writes_what_the_others_read(cli, shop, parts, tmp_path):
    file, folder = shop / "stories.tsv", ["--weights", tmp_path]
    assert "headcoref gap-train ranker-bert" in cli("gap", file, "--system", "ranker-bert", *folder, *parts)[2]
    code, output, _ = cli("gap-train", "ranker-bert", file, file, "--epochs", 1, *folder, *parts)
    assert code == 0 and output.startswith("Epoch 1: loss")
    _, output, errors = cli("gap-table", file, "--head", "1.2", *folder, *parts)
    assert output.count("| ranker-bert ") == output.count("| attention, layer 1 head 2 ") == 2
    assert "misses 0.0% of" in output and "ranker-static, end-to-end, fine-tuned" in errors


def test_a_finished_run_is_not_repeated_but_another_is_trained(toolkit, rows, tmp_path):
    epochs = []
    results = [
        train_system("ranker-static", rows, rows, tmp_path, toolkit, 2, seed, epochs.append) for seed in (0, 0, 1)
    ]
    assert results[0] == results[1] != results[2] and len(epochs) == 4


@pytest.mark.slow
def test_weights_are_as_readable_as_any_new_file(weights, tmp_path):
    (tmp_path / "new").touch()
    assert weights_file(weights, "end-to-end").stat().st_mode == (tmp_path / "new").stat().st_mode


@pytest.mark.slow
def test_weights_that_do_not_fit_are_refused(shop, toolkit, weights, tmp_path):
    shutil.copytree(shop / "bert", tmp_path / "bert")
    other = Toolkit(str(tmp_path / "bert"))
    assert open_system("end-to-end", weights, other)
    other.frozen_encoder.get_input_embeddings().weight.data += 1
    with pytest.raises(InputError, match="trained on top of .*bert, whose vectors"):
        open_system("end-to-end", weights, other)
    shutil.copytree(weights / "end-to-end", tmp_path / "fine-tuned")
    with pytest.raises(InputError, match="are of end-to-end, and do not fit fine-tuned"):
        open_system("fine-tuned", tmp_path, toolkit)
    save_file({}, weights_file(tmp_path, "fine-tuned"), {"format_version": "2"})
    with pytest.raises(InputError, match="version 2 needs a newer"):
        open_system("fine-tuned", tmp_path, toolkit)
    weights_file(tmp_path, "fine-tuned").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        open_system("fine-tuned", tmp_path, toolkit)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--system", "best"], "Unknown system 'best'"),
        (["--head", "9"], "such as 9.11"),
        (["--head", "0.1"], "the encoder has 2 layers of 2 heads"),
        (["--head", "1.1", "--system", "attention-mode"], "only for"),
        (["-o", "stories.tsv"], "also an input"),
    ],
)
def test_a_wrong_option_is_one_line(cli, shop, parts, monkeypatch, arguments, message):
    monkeypatch.chdir(shop)
    code, output, errors = cli("gap", "stories.tsv", *arguments, *parts)
    assert (code, output, errors.count("\n")) == (1, "", 1) and message in errors


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_study_scores_each_head_as_the_rule_does(toolkit, rows, setting):
    study = HeadStudy.of(rows, setting, toolkit)
    for head in itertools.product((1, 2), repeat=2):
        answers = answers_of(open_system("attention", None, toolkit, head), rows, setting)
        assert study.f1[head] == score_answers(rows, answers)["overall"]
    alike = np.mean([a == b for a, b in zip(study.answers[1, 1], study.answers[2, 2], strict=True)])
    assert study.agreement([(1, 1), (2, 2)]) == pytest.approx(100 * np.array([[1, alike], [alike, 1]]))


def test_distance_is_in_words_between_and_leaves_out_neither(tmp_path):
    text = "[Anna] walked home with [Beth], and {she} fell."
    rows = read_rows(write_tsv(tmp_path / "a.tsv", [cells_of(str(n), text, a) for n, a in enumerate("AAB-")]), True)
    assert accuracy_by_band(rows, [(True, False), *[(False, True)] * 3]) == {0: 100, 1: 50}


@pytest.mark.slow
def test_the_study_draws_three_pictures(cli, shop, weights, parts, tmp_path):
    code, output, _ = cli("gap-study", shop / "stories.tsv", "-o", tmp_path / "new", "--weights", weights, *parts)
    assert code == 0 and output.count("| given ") == output.count("| found ") == 3
    pictures = {path.name: path.read_bytes()[1:4] for path in (tmp_path / "new").iterdir()}
    assert pictures == {f"gap-{name}.png": b"PNG" for name in ("heads", "agreement", "distance")}


@pytest.mark.slow
def test_names_are_ranked_in_a_long_text_with_its_own_offsets(shop, weights):
    text = "a dog fell. " * 100_000 + "Dora walked home with Clara Holm at night, and a dog bit her."
    options = {"weights": weights, "encoder": shop / "bert", "spacy_model": shop / "spacy"}
    names = rank_names(text, len(text) - 4, "ranker-static", **options)
    assert [text[name["start"] : name["end"]] for name in names] == [name["text"] for name in names]
    assert [name["text"] for name in names] == ["Clara Holm", "Dora"] and names[0]["score"] > names[1]["score"]


@pytest.mark.parametrize(("offset", "message"), [(-1, "outside"), (15, "outside"), (0, "'Ann said"), (10, "'he is")])
def test_an_offset_that_is_no_pronouns_is_refused(offset, message):
    with pytest.raises(InputError, match=message):
        rank_names("Ann said she is", offset)


def test_without_the_english_model_capitals_are_names(monkeypatch):
    monkeypatch.setattr(spacy.util, "is_package", lambda name: False)
    passage, finder = (
        passage_of("The judge\n\nJean-Luc Morel saw Ida's Aunt\nMay Roos\n\nOslo. {He} left."),
        Finder(SPACY_MODEL),
    )
    with pytest.warns(UserWarning, match="spacy download en_core_web_md"):
        names = [passage[name] for name in finder.candidates([passage])[0]]
    assert names == ["Jean-Luc Morel", "Ida", "Aunt\nMay Roos", "Oslo"]
    with pytest.raises(InputError, match="spacy download en_core_web_md"):
        finder.full_model()


@needs_english_model
def test_the_english_model_tells_names_from_other_capitals():
    passage = passage_of("Following Will Turner's advice on Monday, Ludwig van Beethoven sold {his} house in Bonn.")
    names = [passage[name] for name in Finder(SPACY_MODEL).candidates([passage])[0]]
    assert names == ["Will Turner", "Ludwig van Beethoven", "Bonn"]


@pytest.fixture(scope="module")
def bert():
    try:
        assert (toolkit := Toolkit(device="cpu")).frozen_encoder
    except InputError:
        pytest.skip("bert-base-uncased cannot be downloaded")
    return toolkit


@pytest.mark.filterwarnings("ignore:any run of capitalised")
def test_berts_attention_resolves_real_pronouns(bert, data):
    rows, system = read_rows(data / "gap" / "gap-validation.tsv", True)[:80], open_system("attention", None, bert)
    assert all(score_answers(rows, answers_of(system, rows, setting))["overall"] > 68.6 for setting in SETTINGS)
    text = "Marie Curie met Pierre Curie in Paris. She later won two Nobel Prizes."
    assert rank_names(text, text.index("She"))[0]["text"] == "Marie Curie"
