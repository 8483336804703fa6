"""Bring a conversation through cleaning and analysis with each speaker's name whole, whatever it is made of."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from .candidates import Head
from .cleaning import CleanText, clean, code_points
from .kakao import find_notices, likely_names
from .labels import NOMINAL_TAGS
from .morphemes import Morpheme, Morphemes, Splice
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
    return CleanText(text.source, _from_codes(code_points(text.text)[kept]), text.starts[kept], text.ends[kept])


def _from_codes(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def _clean_around(source: str, names: list[tuple[int, int]]) -> CleanText:
    """Digits stand in for the names meanwhile, since cleaning leaves digits alone."""
    codes = code_points(source).copy()
    for start, end in names:
        codes[start:end] = ord("0")
    text = clean(_from_codes(codes), keep_lines=True)
    codes = code_points(text.text).copy()
    for start, end in names:
        first, last = text.clean_span(start, end)
        if last - first == end - start:
            name = _NO_LETTER.sub(lambda odd: " " if odd[0] == " " else "\ufffd", source[start:end])
            codes[first:last] = code_points(name)
    return CleanText(source, _from_codes(codes), text.starts, text.ends)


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


def with_whole_names(text: str, morphemes: Morphemes, turns: list[Turn], is_sure: bool) -> Morphemes:
    """An odd name becomes one proper noun, and so does a sure one that the analyser took for something else."""
    splices: list[Splice] = []
    for _, start, end, *_ in turns:
        first, last = morphemes.starting_in(start, end)
        is_noun = first < last and morphemes.ends[last - 1] == end and morphemes.tags[last - 1] in NOMINAL_TAGS
        if (is_sure and not is_noun) or _is_odd(text[start:end]):
            sentence = morphemes.sentences[min(first, len(morphemes) - 1)] if morphemes else 0
            splices.append((first, last, [Morpheme(text[start:end], "NNP", start, end, sentence)]))
    return morphemes.spliced(splices)


def with_opening_pronouns(text: str, morphemes: Morphemes, turns: list[Turn]) -> Morphemes:
    """Straight after a label, the analyser often takes 나 for a verb or a particle."""
    splices: list[Splice] = []
    for opening in filter(None, (_OPENING_I.match(text, turn.body, turn.end) for turn in turns)):
        start, end = opening.span()
        first, last = morphemes.starting_in(start, end)
        if first < last and morphemes.tags[first] != "NP" and morphemes.ends[last - 1] == end:
            sentence = morphemes.sentences[first]
            particle = [Morpheme(opening["particle"], "JX", start + 1, end, sentence)] if opening["particle"] else []
            splices.append((first, last, [Morpheme("나", "NP", start, start + 1, sentence), *particle]))
    return morphemes.spliced(splices)


def without_stamps(text: str, morphemes: Morphemes, heads: list[Head], turns: list[Turn]) -> list[Head]:
    """Of a turn's label, only the name holds heads."""
    if not turns:
        return heads
    is_stamp = np.zeros(len(text) + 1, bool)
    for start, name_start, name_end, body, _ in turns:
        is_stamp[start:name_start] = is_stamp[name_end:body] = True
    return [head for head in heads if not is_stamp[morphemes.starts[head.morpheme]]]


def with_names_as_nouns(morphemes: Morphemes, heads: list[Head], turns: list[Turn]) -> list[Head]:
    """A speaker who is labelled 나 asks no "who?"."""
    ends = {turn.name_end for turn in turns}
    return [
        head._replace(kind=HeadKind.NOUN)
        if head.kind and head.string and morphemes.ends[head.morpheme] in ends
        else head
        for head in heads
    ]
