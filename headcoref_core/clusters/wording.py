"""What a noun phrase's own words say about who it can be."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..blocks.layout import Layout
from ..text.pronouns import DEMONSTRATIVES
from .call_names import HONORIFICS

_PROPER_TAGS = ("NNP", "SL", "SH")
_POINTERS = DEMONSTRATIVES | {"위", "본", "상기"}
# After a name, these make someone else: 봉준 어머니.
_RELATIVES = re.compile(
    "어머[니님]|아버[지님]|[엄아][마빠]|어멈|아범|부인|남편|아내|오빠|누나|언니|동생|아들|딸|댁|네|부부|내외|가족|측|일행"
)
# Words by which a text says that two names are one.
_NAMING = re.compile(
    "이하|[본별필예아가일개]명|애칭|[호자]는|호가|이름[은이을]|닉네임|"
    "[라로]고?도? ?(?:부[르른]|불[러리렀린])|라고도|정체|[(（]"
)
_NAMING_WITHIN = 25


class Wording(NamedTuple):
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


def wording_of(layout: Layout, head: int, first: int, call_names: Mapping[str, str]) -> Wording:
    analysis, string = layout.analysis, layout.analysis.heads[head].string
    morphemes = analysis.morphemes[first : analysis.heads[head].morpheme + 1]
    own = morphemes[max((at + 1 for at, m in enumerate(morphemes[:-1]) if m.tag == "JKG"), default=0) :]
    is_coordination = any(morpheme.tag == "JC" for morpheme in own[:-1])
    is_plural = is_coordination or morphemes[-1].form == "들"
    words = analysis.clean.text[own[0].start : own[-1].end].split()
    names = [call_names[word] for word in words if word in call_names]
    call_name = names[-1] if names and not is_plural and not _RELATIVES.fullmatch(string) else ""
    return Wording(
        text=analysis.clean.text[morphemes[0].start : morphemes[-1].end],
        string=string,
        proper=tuple(dict.fromkeys([*(m.form for m in own if m.tag in _PROPER_TAGS), *names])),
        call_name=call_name,
        is_only_a_name=bool(call_name) and len([word for word in words if word not in HONORIFICS]) == 1,
        points_back=len(own) > 1 and own[0].tag != "NNP" and own[0].form in _POINTERS,
        is_plural=is_plural,
        is_coordination=is_coordination,
        is_owned=len(own) < len(morphemes),
    )


def is_naming_near(layout: Layout, head: int) -> bool:
    end = layout.analysis.morphemes[layout.analysis.heads[head].morpheme].end
    return bool(_NAMING.search(layout.analysis.clean.text, max(end - _NAMING_WITHIN, 0), end + _NAMING_WITHIN))
