"""What a noun phrase's own words say about who it can be."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..text.analysis import Analysis
from ..text.candidates import Head
from ..text.pronouns import DEMONSTRATIVES
from .call_names import HONORIFICS
from .phrases import NAME_TAGS

_POINTERS = DEMONSTRATIVES | {"위", "본", "상기"}
# After a name, these make someone else: 봉준 어머니.
_RELATIVES = re.compile(
    "어머[니님]|아버[지님]|[엄아][마빠]|어멈|아범|부인|남편|아내|오빠|누나|언니|동생|아들|딸|댁|네|부부|내외|가족|측|일행"
)
# Words by which a text says that two names are one.
# Each starts with a plain letter, which lets the search skip ahead.
_NAMING = re.compile(
    "이하|본명|별명|필명|예명|아명|가명|일명|개명|애칭|호는|자는|호가|이름[은이을]|닉네임|라고도|정체|\\(|（|"
    + "|".join(f"{ending}고?도? ?(?:부[르른]|불[러리렀린])" for ending in "라로")
)
_NAMING_WITHIN = 25


@dataclass(slots=True)
class Wording:
    text: str
    # The noun that it ends with, as in `Head.string`.
    string: str
    # Its own proper nouns: not those of an owner before it.
    proper: tuple[str, ...]
    # The person's name in it, in its shortest form, and whether it has nothing else but 씨 or the like.
    call_name: str
    is_only_a_name: bool
    points_back: bool
    is_plural: bool
    is_coordination: bool
    is_owned: bool


def wording_of(analysis: Analysis, head: Head, first: int, call_names: Mapping[str, str]) -> Wording:
    morphemes, text, last, string = analysis.morphemes, analysis.clean.text, head.morpheme, head.string
    forms, tags, end = morphemes.forms, morphemes.tags, morphemes.ends[last]
    proper: tuple[str, ...] = ()
    own, is_coordination = first, False
    for at in range(first, last + 1):
        if (tag := tags[at]) in NAME_TAGS:
            proper += (forms[at],)
        elif tag == "JKG" and at < last:
            own, proper, is_coordination = at + 1, (), False
        elif tag == "JC" and at < last:
            is_coordination = True
    is_plural, call_name, is_only_a_name = is_coordination or forms[last] == "들", "", False
    if call_names and not call_names.keys().isdisjoint(words := text[morphemes.starts[own] : end].split()):
        proper += tuple([call_names[word] for word in words if word in call_names])
        if not is_plural and not _RELATIVES.fullmatch(string):
            call_name, is_only_a_name = proper[-1], len([word for word in words if word not in HONORIFICS]) == 1
    points_back = own < last and forms[own] in _POINTERS and tags[own] != "NNP"
    phrase, is_owned = text[morphemes.starts[first] : end], own > first
    return Wording(phrase, string, proper, call_name, is_only_a_name, points_back, is_plural, is_coordination, is_owned)


def is_naming_near(analysis: Analysis, head: int) -> bool:
    end = analysis.morphemes.ends[analysis.heads[head].morpheme]
    return bool(_NAMING.search(analysis.clean.text, max(end - _NAMING_WITHIN, 0), end + _NAMING_WITHIN))
