"""Bring a conversation through cleaning and analysis with each speaker's name whole, whatever it is made of."""

import re
import unicodedata
from bisect import bisect_left
from functools import lru_cache

import numpy as np

from .candidates import Head
from .cleaning import CleanText, clean
from .kakao import find_notices, likely_names
from .labels import NOMINAL_TAGS
from .morphemes import Morpheme
from .pronouns import HeadKind
from .turns import Turn

_ORDINARY = re.compile(r"\w+(?:[ .·&-]\w+)*")
_OPENING_I = re.compile(r"나(?P<particle>[는도])?(?=[\s.,?!~]|$)")
_NO_LETTER = re.compile("[\\s\x00-\x1f\ud800-\udfff]")


@lru_cache(maxsize=1024)
def _is_odd(name: str) -> bool:
    """True for 민지♥ or *별*, which cleaning or the analyser would take apart."""
    composed = unicodedata.normalize("NFC", name)
    return not _ORDINARY.fullmatch(composed) or clean(name, keep_lines=True).text != composed


def _without(text: CleanText, spans: list[tuple[int, int]]) -> CleanText:
    kept = np.ones(len(text.text), bool)
    for start, end in spans:
        kept[start:end] = False
    letters = np.frombuffer(text.text.encode("utf-32-le"), np.uint32)[kept]
    return CleanText(text.source, letters.tobytes().decode("utf-32-le"), text.starts[kept], text.ends[kept])


def _clean_around(source: str, names: list[tuple[int, int]]) -> CleanText:
    """Digits stand in for the names meanwhile, since cleaning leaves digits alone."""
    letters = list(source)
    for start, end in names:
        letters[start:end] = "0" * (end - start)
    text = clean("".join(letters), keep_lines=True)
    letters = list(text.text)
    for start, end in names:
        first, last = text.clean_span(start, end)
        if last - first == end - start:
            letters[first:last] = _NO_LETTER.sub(lambda odd: " " if odd[0] == " " else "\ufffd", source[start:end])
    return CleanText(source, "".join(letters), text.starts, text.ends)


def clean_chat(source: str, turns: list[Turn] | None) -> CleanText:
    """As `clean`. It also spares the speakers' names, and drops what KakaoTalk adds to an export."""
    names = likely_names(source) if turns is None else [(turn.name_start, turn.name_end) for turn in turns]
    odd = [(start, end) for start, end in names if _is_odd(source[start:end])]
    text = _clean_around(source, odd) if odd else clean(source, keep_lines=True)
    notices = find_notices(text.text) if names and turns is None else []
    return _without(text, notices) if notices else text


def clean_turns(text: CleanText, turns: list[Turn]) -> list[Turn]:
    """The same turns in the clean text's offsets."""
    return [Turn(*row) for row in np.searchsorted(text.starts, np.array(turns, text.starts.dtype)).tolist()]


def with_whole_names(text: str, morphemes: list[Morpheme], turns: list[Turn], is_sure: bool) -> list[Morpheme]:
    """An odd name becomes one proper noun, and so does a sure one that the analyser took for something else."""
    starts, mended, done = [morpheme.start for morpheme in morphemes], [], 0
    for _, start, end, *_ in turns:
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        is_noun = first < last and morphemes[last - 1].end == end and morphemes[last - 1].tag in NOMINAL_TAGS
        if (is_sure and not is_noun) or _is_odd(text[start:end]):
            sentence = morphemes[min(first, len(morphemes) - 1)].sentence if morphemes else 0
            mended += [*morphemes[done:first], Morpheme(text[start:end], "NNP", start, end, sentence)]
            done = last
    return mended + morphemes[done:] if mended else morphemes


def with_opening_pronouns(text: str, morphemes: list[Morpheme], turns: list[Turn]) -> list[Morpheme]:
    """Straight after a label, the analyser often takes 나 for a verb or a particle."""
    starts, mended, done = [morpheme.start for morpheme in morphemes], [], 0
    for opening in filter(None, (_OPENING_I.match(text, turn.body, turn.end) for turn in turns)):
        start, end = opening.span()
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        if first < last and morphemes[first].tag != "NP" and morphemes[last - 1].end == end:
            sentence = morphemes[first].sentence
            mended += [*morphemes[done:first], Morpheme("나", "NP", start, start + 1, sentence)]
            mended += [Morpheme(opening["particle"], "JX", start + 1, end, sentence)] if opening["particle"] else []
            done = last
    return mended + morphemes[done:] if mended else morphemes


def with_names_as_nouns(morphemes: list[Morpheme], heads: list[Head], turns: list[Turn]) -> list[Head]:
    """A speaker who is labelled 나 asks no "who?"."""
    ends = {turn.name_end for turn in turns}
    return [h._replace(kind=HeadKind.NOUN) if h.string and morphemes[h.morpheme].end in ends else h for h in heads]
