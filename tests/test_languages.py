import numpy as np
import pytest
from helpers import (
    WITHOUT_PACKAGE,
    check_result,
    labelled,
    mention_texts,
    run_python,
    texts_of,
    train_tiny,
    write_jsonl,
)

import headcoref
from headcoref_core.blocks.layout import lay_out
from headcoref_core.blocks.targets import NO_MENTION, find_gold
from headcoref_core.corpora import read_documents
from headcoref_core.errors import InputError
from headcoref_core.settings import Settings
from headcoref_core.text.analysis import Passage, analyse
from headcoref_core.text.annotation import Annotation

ENGLISH = [
    labelled("a", "[The man with [his]1 dog]1 came in. [He]1 didn't sit."),
    labelled(
        "b", "[[Tom]2 and [Mary]3]1 left. [They]1 saw that [Mr. Grey of York]4 liked [her]3 and [him]2. [He]4 did."
    ),
    labelled("c", "It rained all day."),
]
JAPANESE = [
    labelled("a", "[花子]1は[湖]2へ行った。[彼女]1は[湖]2で泳いだ。"),
    labelled("b", "雨が降った。[京都大学]1は古い。[その]1歴史は長い。"),
]
KNP = """# S-ID:wiki00000001-01
* 1D
+ 2D
花子 はなこ 花子 名詞 6 人名 5 * 0 * 0 NIL
は は は 助詞 9 副助詞 2 * 0 * 0 NIL
* -1D
+ 2D
政治 せいじ 政治 名詞 6 普通名詞 1 * 0 * 0 NIL
+ -1D <rel type="=構" target="花子" sid="wiki00000001-01" id="0"/>
家 か 家 接尾辞 14 名詞性名詞接尾辞 2 * 0 * 0 NIL
だ だ だ 判定詞 4 * 0 判定詞 25 基本形 2 NIL
。 。 。 特殊 1 句点 1 * 0 * 0 NIL
EOS
# S-ID:wiki00000001-02
* 1D
+ 1D <rel type="=" target="花子" sid="wiki00000001-01" id="0"/>
彼女 かのじょ 彼女 名詞 6 普通名詞 1 * 0 * 0 NIL
の の の 助詞 9 接続助詞 3 * 0 * 0 NIL
\u3000 \u3000 \u3000 特殊 1 空白 6 * 0 * 0 NIL
* -1D
+ -1D <rel type="=≒" target="政治" sid="wiki00000001-01" id="1"/>
政治 せいじ 政治 名詞 6 普通名詞 1 * 0 * 0 NIL
EOS
"""


def analysed(text, language):
    return next(analyse([Passage(text)], config=Settings(language=language)))


def test_english_words_and_sentences():
    morphemes = analysed("Mr. O'Hara didn’t pay $1,000.50. “It's Ann’s well-known way!” he said. So?", "en").morphemes
    assert " ".join(m.form for m in morphemes if m.sentence == 0) == "mr. o'hara did n't pay $ 1,000.50 ."
    assert " ".join(m.form for m in morphemes if m.sentence == 1) == "“ it 's ann 's well-known way ! ” he said ."


def test_an_english_mention_has_a_head_of_its_own_and_an_end():
    heads = {}
    for record in ENGLISH:
        layout = lay_out(analysed(record["text"], "en"), headcoref.HeadCorefConfig(language="en"))
        gold, spans = find_gold(layout, Annotation(clusters=record["clusters"])), layout.spans
        for at in np.flatnonzero(gold.clusters != NO_MENTION):
            head = layout.heads[at]
            mention = record["text"][spans[head - gold.lengths[at], 0] : spans[head + gold.after[at], 1]]
            heads[mention] = layout.analysis.morphemes[head].form
    expected = {"The man with his dog": "man", "Tom and Mary": "and", "Mary": "mary", "Mr. Grey of York": "grey"}
    assert heads.items() >= expected.items()


def test_japanese_candidates_keep_the_callers_offsets():
    text = "🎉\u200b花子は政治家だ。\n\nその本を彼女が読んだ。" * 400
    analysis = analysed(text, "ja")
    ends = [analysis.morphemes[head.morpheme] for head in analysis.heads]
    found = [text[slice(*analysis.clean.source_span(m.start, m.end))] for m in ends]
    assert found == ["花子", "政治", "家", "その", "本", "彼女"] * 400
    assert ends[-1].sentence == 799


@pytest.fixture(scope="module")
def models(workshop):
    for language, records in (("en", ENGLISH), ("ja", JAPANESE)):
        write_jsonl(workshop / f"{language}.jsonl", records)
        data = [f"train='{language}.jsonl'", "dev=[]", f"model.language='{language}'"]
        train_tiny(workshop, workshop / language, *data, "training.epochs=90")
    return workshop


@pytest.mark.parametrize("backend", ["torch", "onnx"])
@pytest.mark.parametrize(("language", "records"), [("en", ENGLISH), ("ja", JAPANESE)])
@pytest.mark.slow
def test_a_trained_model_resolves_raw_text_with_exact_spans(models, language, records, backend):
    coref = headcoref.load([models / language] * 2, backend=backend, device="cpu")
    for record in records:
        expected = [[record["text"][slice(*span)] for span in sorted(cluster)] for cluster in record["clusters"]]
        assert sorted(texts_of(coref(record["text"]))) == sorted(expected)
    for text in ("", ".", "he", "彼", records[0]["text"] * 200):
        check_result(text, coref(text))
    with pytest.raises(ValueError, match="rewrite is for Korean"):
        coref("", rewrite=True)


@pytest.mark.slow
def test_an_english_folder_needs_neither_the_package_nor_kiwi(models):
    script = f"""{WITHOUT_PACKAGE}
sys.modules["kiwipiepy"] = sys.modules["sudachipy"] = None
from transformers import pipeline
print(pipeline("korean-coref", model={str(models / "en")!r}, trust_remote_code=True)({ENGLISH[0]["text"]!r}))
"""
    done = run_python("-c", script, cwd=models, env={"HF_HOME": str(models / "hf")})
    assert b"'The man with his dog'" in done.stdout


def test_languages_cannot_be_mixed(models):
    with pytest.raises(ValueError, match="language differs"):
        headcoref.load([models / "en", models / "ja"], backend="torch")


@pytest.mark.parametrize("variant", [KNP, KNP.replace("\n", "\r\n"), "\ufeff" + KNP.replace("EOS\n", "EOS \n\n")])
def test_knp(tmp_path, variant):
    (tmp_path / "a").write_bytes((variant + variant.replace("wiki00000001", "wiki00000002")).encode())
    first, second = read_documents(tmp_path / "a")
    assert (first.id, second.id, first.text) == ("wiki00000001", "wiki00000002", "花子は政治家だ。\n彼女の\u3000政治")
    assert mention_texts(first) == [["花子", "政治家", "彼女"]]
    assert first.heads[3, 6] == (5, 6)


@pytest.mark.parametrize(
    ("damaged", "message"),
    [(KNP[:-4], 'no "EOS" line'), (KNP.replace(" 助詞 9 副助詞 2 * 0 * 0 NIL", ""), "line 13: the sentence")],
)
def test_damaged_knp(tmp_path, damaged, message):
    (tmp_path / "a").write_text(damaged, "utf-8")
    with pytest.raises(InputError, match=message):
        list(read_documents(tmp_path / "a"))
