import pytest
import transformers
from huggingface_hub import ModelCard

from headcoref import HeadCorefConfig
from headcoref.hub.model_card import model_card, write_card


@pytest.mark.parametrize(
    ("setting", "limit"),
    [
        ("use_dropped", "Dropped subjects are not"),
        ("use_speakers", "speakers of quotations"),
        ("use_types", "no types"),
    ],
)
def test_the_limits_follow_the_settings(setting, limit):
    assert limit in model_card(HeadCorefConfig())
    assert limit not in model_card(HeadCorefConfig(use_discourse=True, **{setting: True}))


def test_rows_stand_once_and_names_stay_text():
    name = "<b>|[a](b)"
    corpus = {"file": name, "scheme": name, "documents": 7, "words": 50}
    card = ModelCard(model_card(HeadCorefConfig(schemes=[name], provenance={"corpora": [corpus, corpus]})))
    assert card.text.count("| 7 | 50 |") == 1
    assert "<b>" not in card.text and "[a]" not in card.text
    assert f"transformers {transformers.__version__}" in card.text


def test_a_card_is_written_again_until_it_is_edited(tmp_path):
    card = tmp_path / "README.md"
    for scheme in ("older", "newer"):
        write_card(tmp_path, HeadCorefConfig(schemes=[scheme]))
    assert "newer" in card.read_text("utf-8")
    card.write_text(edited := card.read_text("utf-8") + "Our own note.\n", "utf-8")
    write_card(tmp_path, HeadCorefConfig())
    assert card.read_text("utf-8") == edited
