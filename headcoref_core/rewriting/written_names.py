"""The words of a cluster's name that are fit to write into another sentence."""

import re
from itertools import pairwise

from ..clusters.naming import Naming
from ..text.analysis import Analysis, morphemes_in
from ..text.labels import PERSON_TYPES
from ..text.people import is_full_name
from ..text.pronouns import KIND_OF_PRONOUN

# 어떤 글 and 다음 각 호 point elsewhere themselves, and 부분 is only the end of a description.
_SAYS_NOTHING = re.compile(
    r"(?:어떤|어떠한|여러|모든|아무|각|다른|당해|금번|이번|이러한|그러한|이런|그런|다음 각) .*|"
    r"부분|내용|경우|사항|사람들?|[두세네] (?:분|사람|명)"
)
# A title's first half, as in 3위의 반란…판매원 800명, or a quotation mark without its pair.
_BROKEN = re.compile(r"…|^[^‘]*’(?![A-Za-z])|^[^“]*”")
_KIND_OF_COMPANY = re.compile("업체|기업|[자모]회사|[제협운]\\S사|계열사|사모펀드|스타트업")


def is_writable(analysis: Analysis, naming: Naming) -> bool:
    if naming.text in KIND_OF_PRONOUN or _SAYS_NOTHING.fullmatch(naming.text):
        return naming.is_given and not naming.spans  # Only the caller may choose such a name.
    if not naming.spans or naming.text in analysis.names:
        return True
    is_cut = not naming.is_proper and any(m.tag == "NNB" for m in morphemes_in(analysis, *naming.spans[0])[:1])
    return not is_cut and not _BROKEN.search(naming.text)  # 척의 배 is what is left of 한 척의 배.


def short_start(analysis: Analysis, naming: Naming, kind: str | None) -> int:
    """Where a name starts without what introduced it: 한림대학교 석재은 교수, 덴마크 업체 노르빈드."""
    (start, end), text = naming.spans[0], analysis.clean.text
    morphemes = morphemes_in(analysis, start, end)
    if any(morpheme.tag in ("JC", "SP", "SS", "MAJ") for morpheme in morphemes):  # A list, or a title.
        return start
    for before, noun in pairwise(morphemes):
        if noun.tag != "NNP" or text[noun.start - 1] != " ":
            continue
        # After another proper noun, three syllables may be a foreigner's surname, such as 오바마.
        if kind in PERSON_TYPES and is_full_name(noun.form) and before.tag != "NNP":
            return noun.start
        if kind == "organisation" and _KIND_OF_COMPANY.fullmatch(text[start : noun.start].split()[-1]):
            return noun.start
    return start
