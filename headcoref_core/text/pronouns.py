"""The one lexicon of Korean pronouns, and of the words that point back as they do."""

from enum import IntEnum


class HeadKind(IntEnum):
    """What a head is. All but a noun ask "who?". Checkpoints store these numbers: never reorder."""

    NOUN = 0
    PREDICATE = 1
    QUOTATION = 2
    FIRST = 3
    SECOND = 4
    WE = 5
    YOU_ALL = 6
    HE = 7
    SHE = 8
    THIRD = 9
    THEY = 10
    SELF = 11
    THING = 12
    PLACE = 13
    OTHER = 14


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


PRONOUNS = {
    HeadKind.FIRST: _words("나 내 저 제 난 날 전 절"),
    HeadKind.SECOND: _words("너 네 니 넌 널 당신 자네 그대 임자 여보"),
    HeadKind.WE: _words("우리 저희 우린 우릴 울"),
    HeadKind.YOU_ALL: _words("너희 너네 니네 여러분"),
    HeadKind.HE: _words("그"),
    HeadKind.SHE: _words("그녀"),
    HeadKind.THIRD: _words("걔 얘 쟤 그이 그분 이분 저분"),
    HeadKind.THEY: _words("그들 그녀들 이들 저들 걔들 걔네 그분들 이분들"),
    HeadKind.SELF: _words("자신 자기 본인 스스로"),
    HeadKind.THING: _words("이 그것 이것 저것 그거 이거 저거"),
    HeadKind.PLACE: _words("그곳 이곳 거기 여기 저기"),
}
KIND_OF_PRONOUN = {word: kind for kind, words in PRONOUNS.items() for word in words}
_PLURAL_OF = {
    **dict.fromkeys((HeadKind.FIRST, HeadKind.WE), HeadKind.WE),
    **dict.fromkeys((HeadKind.SECOND, HeadKind.YOU_ALL), HeadKind.YOU_ALL),
    HeadKind.SELF: HeadKind.SELF,
}
GENDERED = PRONOUNS[HeadKind.HE] | PRONOUNS[HeadKind.SHE]

# Pronouns that the analyser may tag as determiners, adverbs or calls.
IN_DISGUISE = _words("그 이 저 제 내 네 나 너 얘 여보 스스로")
# Pronouns that it may tag as common nouns.
TAGGED_AS_NOUNS = _words("자신 자기 본인 당신 그곳 이곳 그분 이분 그이")
# A mention that ends with one of these is a pronoun, whatever its tag.
WHATEVER_THE_TAG = (IN_DISGUISE - _words("얘 여보")) | GENDERED | _words("자신 자기 서로 당신 그곳 이곳")
POINTING_DAYS = _words("이날 그날 그해")
DEMONSTRATIVES = _words("이 그 저 해당 같 동 이번 이듬해 다음 당시") | POINTING_DAYS
# Those that a name can replace. In place of a first or second person, it would change who is speaking.
REPLACEABLE = (
    frozenset().union(*(PRONOUNS[HeadKind[kind]] for kind in ("HE", "SHE", "THIRD", "THEY", "THING", "PLACE")))
    - _words("얘 쟤 저분 걔네 저것 저거 저기")
    | _words("그것들 이것들")
    | POINTING_DAYS
)
# Contractions, each with the particle inside it.
CONTRACTED = {
    word: particle
    for particle, words in {
        "이": "그게 이게 내가 제가",
        "은": "그건 이건 걘 난 전",
        "을": "그걸 이걸 걜 날 절",
        "으로": "그걸로 이걸로",
        "에게": "내게 제게",
    }.items()
    for word in words.split()
}
# Before a noun, as in 이 회사. Only an expansion replaces the formal ones.
POINTERS, FORMAL_POINTERS = _words("이 그 저 해당 동 같은"), _words("위 본 상기")
# Nouns that mean whoever was named last, and nouns that mean two who were.
STAND_INS = _words("동사 동인 동법 동교 전자 후자")
PAIRS = _words("양사 양국 양측 양당 양팀 양자 쌍방 둘")
# Nouns that mean the same party throughout a document.
PARTIES = _words("당사 폐사 귀사 당행 갑 을 병 원고 피고 피고인 청구인 피청구인 신청인 피신청인 채권자 채무자")

# The pronouns that the measures of `docs/scoring.md` count.
COUNTED_THIRD_PERSONS = GENDERED | _words("걔 그이 그분")
COUNTED_FIRST_AND_SECOND = _words("나 내 난 저 제 너 네 넌")
COUNTED_BY_NAME = GENDERED | _words("그들")
COUNTED_REPLACEABLE = GENDERED | _words("그들 그녀들 이들 그것 이것 그곳 이곳 그분 이분")


def plural_of(kind: HeadKind) -> HeadKind:
    return _PLURAL_OF.get(kind, HeadKind.THEY)
