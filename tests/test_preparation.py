"""Cleaning, candidates, blocks, windows and pair features."""

import json
import unicodedata

import numpy as np
import pytest
from helpers import STORIES, layout_of
from hypothesis import given
from hypothesis import strategies as st

from headcoref import HeadCorefConfig
from headcoref_core.blocks.layout import even_cuts
from headcoref_core.blocks.matching import find_matches
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.settings import Settings
from headcoref_core.text.analysis import Passage, analyse
from headcoref_core.text.candidates import Head
from headcoref_core.text.cleaning import clean


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (unicodedata.normalize("NFD", "등대"), "등대"),
        ("\ufeff도\u200b윤은 \u200b 배를\u00a0탔다", "도윤은 배를 탔다"),
        ("썼다.\r\n\r\n  그녀는\t왔다 ", "썼다. 그녀는 왔다"),
        ("# 소식\n\n**윤서**의 [가구](a.html)를\n`만든다`", "소식\n\n윤서의 가구를\n만든다"),
        ("[속보](서울=연합) snake_case 10000000000000원", "[속보](서울=연합) snake_case 10000000000000원"),
        ("ㅠ" * 100, "ㅠ" * 8),
    ],
)
def test_cleaning(source, expected):
    assert clean(source).text == expected


@given(st.text(st.sampled_from([*"가나 \n\r.*_[]()a#\u200b\u1100\u1161\u11a8\uf9e1\ud83d"]), max_size=40))
def test_each_clean_character_maps_to_its_own_stretch_of_the_source(source):
    result = clean(source)
    assert len(result.text) == len(result.starts) == len(result.ends)
    assert (np.diff(result.starts) >= 0).all()
    for letter, start, end in zip(result.text, result.starts, result.ends, strict=True):
        if letter.isalpha():
            assert letter in unicodedata.normalize("NFC", source[start:end].replace("\u200b", "").replace("\ud83d", ""))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("효남이는 울었다. 효남이가 집에 갔다. 응오도 갔다.", ["효남이", "효남이", "응오"]),
        ("폴리비오스를 만났다. 형철이의 책이다.", ["폴리비오스", "형철이"]),
    ],
)
def test_names_that_the_analyser_cuts_wrongly_are_candidates(text, names):
    strings = [head.string for head in next(analyse([Passage(text)])).heads]
    assert [string for string in strings if string in names] == names


def test_verbs_are_not_candidates():
    assert [head.string for head in next(analyse([Passage("공부하는 학생이 만드는 책도 읽어도")])).heads] == [
        "학생",
        "책",
    ]


@pytest.mark.parametrize("corpus", ["articles", "novels"])
def test_candidates_reach_nearly_all_mention_ends(data, corpus):
    documents = [json.loads(line) for line in (data / f"korean/{corpus}.dev.jsonl").open(encoding="utf-8")]
    reached = []
    for document, analysis in zip(documents, analyse([Passage(d["text"]) for d in documents]), strict=True):
        ends = {analysis.clean.ends[analysis.morphemes[head.morpheme].end - 1] for head in analysis.heads}
        reached += [end in ends for cluster in document["clusters"] for _, end in cluster]
    assert np.mean(reached) > 0.98


@given(st.integers(0, 500), st.integers(4, 60), st.sets(st.integers(1, 499)))
def test_cuts_cover_everything_within_the_limit(length, limit, places):
    cuts = even_cuts(length, limit, np.array(sorted(place for place in places if place < length), int))
    assert (cuts[0], cuts[-1]) == (0, length)
    assert length == 0 or all(0 < size <= limit for size in np.diff(cuts))


def test_windows_end_at_sentences_and_morphemes_find_their_subwords(tokenizer):
    config = HeadCorefConfig(window_length=32)
    layout = layout_of(" ".join(story["text"] for story in STORIES * 2), config)
    subwords = SubwordCutter(tokenizer, config)(layout, layout.blocks[0])
    assert len(subwords.windows) > 4
    assert all(len(window) <= 32 and tokenizer.decode(window[-2]).endswith(".") for window in subwords.windows)
    pieces = tokenizer.convert_ids_to_tokens(np.concatenate(subwords.windows).tolist())
    for (start, end), (first, last) in zip(layout.spans, subwords.edges, strict=True):
        assert layout.analysis.clean.text[start:end] in "".join(pieces[first : last + 1])


def test_memory_is_bounded_yet_keeps_a_name_from_the_first_page():
    config = HeadCorefConfig(block_length=64, recent_heads=4, memory_size=8)
    layout = layout_of(
        "연우는 의사다. " + " ".join(f"{n}번 버스가 왔다." for n in range(300)) + " 연우는 갔다.", config
    )
    assert all(len(b.candidates) <= b.heads.stop - b.heads.start + 4 + 8 for b in layout.blocks)
    assert 0 in layout.blocks[-1].candidates
    assert 0 not in layout.blocks[-2].candidates


def test_string_relations():
    strings = [("삼성전자", ()), ("대통령", ("오바마",)), ("바다", ()), ("삼성", ()), ("오바마", ()), ("바다", ())]
    heads = [Head(index, string, string, modifiers) for index, (string, modifiers) in enumerate(strings)]
    found = {(strings[3 + row][0], strings[column][0]): bits for row, column, bits in find_matches(heads, 3).tolist()}
    assert found == {
        ("삼성", "삼성전자"): 1 << 3 | 1 << 9,
        ("오바마", "대통령"): 1 << 5,
        ("바다", "바다"): 1 | 2 | 1 << 9,
    }


@pytest.mark.parametrize("threads", [1, 2])
def test_models_with_different_cutoffs_share_an_analyser(threads):
    passages = [Passage("나는 새를 보았다.")] * 3
    hasty, careful = (analyse(passages, threads, config=Settings(analyser_cutoff=cutoff)) for cutoff in (0.1, 8.0))
    tags = [(one.morphemes[2].tag, other.morphemes[2].tag) for one, other in zip(hasty, careful, strict=True)]
    assert tags == [("MM", "NNG")] * 3
