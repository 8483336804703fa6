"""Whether a mention's own words allow the entity that its cluster names: 이 태풍 is not 기상청."""

import re

from ..clusters.forms import Form, has_surname
from ..text.labels import PERSON_TYPES
from ..text.pronouns import CONTRACTED, GENDERED, POINTING_DAYS, PRONOUNS, HeadKind

_SEVERAL = re.compile(
    r"들$|\S[와과랑] |[,·ㆍ]| 및 |하고 |^(?:두|세|네|여러|양) |부부|형제|자매|남매|일행|가족|부모|내외|[ 0-9]명$| 등$"
)
# The ends of nouns that show their type. A noun that is not here may be of any type but a person or an organisation.
_NOUNS = {
    "person": re.compile(
        "(?:사람|인간|인물|[남여]성|[남여]자|사내|사나이|여인|소년|소녀|청년|노인|아이|"
        "[ 그이저]애|녀석|놈|년석|자식|친구|양반|[ 그이저][분이자]|"
        "계집애?|처녀|총각|색시|아가씨|아[저주]\\S+|할[머아]\\S+|부인|손님|학생|선수|배우|가수|작가|화가|교수|교사|선생|직원|환자|"
        "고객|관계자|씨|님|왕|황제|장군|기사|의사|영감|늙은이|젊은이|꼬마|아기|[남여]학생)$"
    ),
    "organisation": re.compile(
        "(?:회사|기업|업체|법인|기관|단체|조직|기구|재단|협회|학회|[위의]원회|"
        "[ 그이저][회당사부청]|연맹|연합|조합|노조|정당|정부|당국|부처|은행|"
        "팀|구단|클럽|그룹|밴드|학교|대학|병원|연구[소원]|법원|재판소|방송[국사]?|신문사?|매체|언론사?|센터|부대|군단|사단|교회|교단|"
        "[항제운건보증통출계자]\\S사|[기상경찰검세림관]청|공사|공단|브랜드|스타트업|왕조|가문|길드|부서|사무소)$"
    ),
}
# An organisation is also its seat, its people or its product.
_ALSO_AN_ORGANISATION = re.compile(
    "(?:[나]라|국가|[왕제]국|곳|가게|식당|[상서]점|매장|공장|시설|[박미도]\\S관|서비스|사이트|채널|세력|집단|모임|측|쪽|노선)$"
)
_TYPES_OF_PRONOUN = {
    **dict.fromkeys(GENDERED | PRONOUNS[HeadKind.THIRD] | {"걘", "걜"}, PERSON_TYPES),
    **dict.fromkeys(PRONOUNS[HeadKind.PLACE], frozenset({"place", "organisation", "thing", "event"})),
    **dict.fromkeys(POINTING_DAYS, frozenset({"date"})),
}
# 그날 is no name for a year, nor 그해 for a day.
_OTHER_UNITS = {
    "날": re.compile("(?:[년해달월주]|년[대도]|세기|봄|여름|가을|겨울)$"),
    "달": re.compile("(?:[년해일날주]|년[대도]|세기)$"),
    "해": re.compile("(?:[월달일날주]|년대|세기)$"),
}
_POINTING_TIME = re.compile("(?:[이그]|같은) ?([날달해])")
# With these, a pointing word belongs to an idiom or stands for a whole clause.
_SET_PHRASE = re.compile(
    r"[그이]와\s?(?:같|마찬가지|관련|달리|반대로|동시에|더불어|아울러|별[도개])|그야말로|그도 그럴|그로 (?:인|말미)|"
    r"이(?:에|로써|로 (?:인|말미)|와 함께|를 (?:위|통|계기|두고|바탕|토대))|그(?:것|거)도 모자라|"
    r"[그이]\s(?:사건\s+[가-힣]|(?:경우|때|밖|외|결과|동안|사이|다음|뒤|후|전|정도|바람|자리)(?:[에은는의로도]|\b))"
)


def is_set_phrase(text: str, start: int) -> bool:
    return bool(_SET_PHRASE.match(text, start))


def is_several(name: str, kind: str | None) -> bool:
    return kind == "group" or bool(_SEVERAL.search(name))


def type_shown(words: str) -> str | None:
    return next((kind for kind, nouns in _NOUNS.items() if nouns.search(words)), None)


def _noun_agrees(words: str, name: str, kind: str | None, described_as: str) -> bool:
    noun = words.split()[-1].removesuffix("들")
    if _NOUNS["person"].search(f" {noun}") and name.endswith("들"):
        return False  # 그 학생 is one of 학생들.
    if noun in described_as:
        return True
    own, kind = type_shown(f" {noun}"), "person" if kind in PERSON_TYPES else kind or type_shown(name)
    if kind == "organisation":
        return own == kind or bool(_ALSO_AN_ORGANISATION.search(noun))
    if kind == "person" or own == "person":
        return own == kind or kind in (None, "group")
    return own is None or kind not in ("date", "event")


def agrees(words: str, form: Form, name: str, kind: str | None, described_as: str, is_its: bool) -> bool:
    """`kind` is the cluster's type, and `described_as` what else the text calls it. `is_its` is for 그 in 그 기능."""
    wants_several = form is Form.PAIR or words.endswith("들") or words.split()[1:2] in (["두"], ["세"], ["둘"])
    if wants_several:
        is_one = (
            kind in PERSON_TYPES or (kind is None and type_shown(name) != "organisation") or form is not Form.PRONOUN
        )
        return is_several(name, kind) or not is_one
    if (time := _POINTING_TIME.fullmatch(words)) and _OTHER_UNITS[time[1]].search(name):
        return False
    if form is Form.PRONOUN and not is_its:
        if words in _TYPES_OF_PRONOUN:
            is_person = _TYPES_OF_PRONOUN[words] <= PERSON_TYPES
            if kind is None:
                return not is_person or (type_shown(name) != "organisation" and not name.endswith("들"))
            return kind in _TYPES_OF_PRONOUN[words] and not (is_person and name.endswith("들"))
        return kind not in PERSON_TYPES or words not in {*PRONOUNS[HeadKind.THING], *CONTRACTED}
    if form is Form.SURNAME:
        return has_surname(name, words[0]) and not is_several(name, kind)
    if form is Form.FIRST_PERSON:
        return kind in (*PERSON_TYPES, None) and not is_several(name, kind)
    return " " not in words or form is Form.TERM or _noun_agrees(words, name, kind, described_as)
