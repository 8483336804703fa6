"""What a noun phrase's own words say about who it can be."""

import re
from typing import NamedTuple

from ..blocks.layout import Layout
from ..text.people import is_full_name
from ..text.pronouns import DEMONSTRATIVES

_PROPER_TAGS = ("NNP", "SL", "SH")
_FORMAL_POINTERS = frozenset("위 본 상기".split())
# Words by which a text says that two names are one.
_NAMING = re.compile(
    "이하|본명|별명|필명|예명|아명|가명|일명|애칭|호는|호가|자는|이름|개명|닉네임|부르|불러|불리|불렀|불린|라고도|즉|곧|정체|[(（]"
)
_NAMING_WITHIN = 25


class Wording(NamedTuple):
    text: str
    # The noun that it ends with, as in `Head.string`.
    string: str
    # Its own proper nouns: not those of an owner before it.
    proper: tuple[str, ...]
    # The given name in it, if it looks like a Korean person's.
    given_name: str
    points_back: bool
    is_plural: bool
    is_owned: bool


def wording_of(layout: Layout, head: int, first: int, given_names: frozenset[str]) -> Wording:
    analysis = layout.analysis
    morphemes = analysis.morphemes[first : analysis.heads[head].morpheme + 1]
    own, is_plural = morphemes, morphemes[-1].form == "들"
    for at, morpheme in enumerate(morphemes[:-1]):
        own = morphemes[at + 1 :] if morpheme.tag == "JKG" else own
        is_plural = morpheme.tag == "JC" or (is_plural and morpheme.tag != "JKG")
    is_plural |= morphemes[-1].form == "들"
    proper = tuple(m.form for m in own if m.tag in _PROPER_TAGS or m.form in given_names)
    text = analysis.clean.text[morphemes[0].start : morphemes[-1].end]
    points_back = (
        len(own) > 1 and own[0].tag != "NNP" and (own[0].form in DEMONSTRATIVES or own[0].form in _FORMAL_POINTERS)
    )
    given = next((name[-2:] for name in proper if is_full_name(name) or name in given_names), "")
    return Wording(text, analysis.heads[head].string, proper, given, points_back, is_plural, own is not morphemes)


def given_names_in(layout: Layout) -> frozenset[str]:
    """형식 is a name in a text that has 이형식."""
    return frozenset(m.form[1:] for m in layout.analysis.morphemes if m.tag == "NNP" and is_full_name(m.form))


def is_naming_near(layout: Layout, head: int) -> bool:
    end = layout.analysis.morphemes[layout.analysis.heads[head].morpheme].end
    return bool(_NAMING.search(layout.analysis.clean.text, max(end - _NAMING_WITHIN, 0), end + _NAMING_WITHIN))
