"""Morphemes in columns behave as a list of them would, in far less memory."""

import gc
import pickle
import tracemalloc

import pytest
from helpers import STORIES, layout_of
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.settings import Settings
from headcoref_core.text.morphemes import Morpheme, Morphemes

ROWS = [
    Morpheme("그", "NP", 0, 1, 0),
    Morpheme("가", "JKS", 1, 2, 0),
    Morpheme("하", "VV", 3, 4, 0),
    Morpheme("었", "EP", 3, 4, 0),
    Morpheme("다", "EF", 4, 5, 0),
    Morpheme("민준", "NNP", 6, 8, 1),
]


@given(st.slices(len(ROWS)) | st.integers(-len(ROWS), len(ROWS) - 1))
def test_indexing_is_that_of_a_list(at):
    assert repr(Morphemes(ROWS)[at]) == repr(ROWS[at])


def test_the_rest_is_that_of_a_list_too():
    morphemes = pickle.loads(pickle.dumps(Morphemes(ROWS)))
    assert (list(morphemes), list(reversed(morphemes)), len(morphemes)) == (ROWS, ROWS[::-1], 6)
    assert not Morphemes()
    with pytest.raises(IndexError):
        morphemes[6]


def test_morphemes_that_share_a_syllable_start_in_the_same_span():
    assert [Morphemes(ROWS).starting_in(*span) for span in [(3, 4), (2, 3), (7, 9)]] == [(2, 4), (2, 2), (6, 6)]


def test_splices_replace_and_insert_in_a_copy():
    morphemes, whole, last = Morphemes(ROWS), Morpheme("했", "VV", 3, 4, 0), Morpheme(".", "SF", 8, 9, 1)
    assert list(morphemes.spliced([(2, 4, [whole]), (6, 6, [last])])) == [*ROWS[:2], whole, *ROWS[4:], last]
    assert list(morphemes) == ROWS


def test_a_layout_holds_few_bytes_for_each_morpheme():
    text = "\n".join([story["text"] for story in STORIES] * 20)
    config = Settings(use_discourse=True, use_dropped=True, use_speakers=True)
    layout_of(text, config)  # Loads the analyser and fills the caches.
    tracemalloc.start()
    try:
        layout = layout_of(text, config)
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / len(layout.spans) < 250
