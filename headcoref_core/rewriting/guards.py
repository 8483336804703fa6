"""Reasons to leave a mention alone, whatever its score. A wrong name is worse than none."""

import re
from bisect import bisect_left

from ..clusters.forms import Form
from ..clusters.naming import Naming
from ..clusters.phrases import NAME_TAGS, mention_kind
from ..text.analysis import morphemes_in
from ..text.labels import PERSON_TYPES
from ..text.outline import span_at
from ..text.pronouns import GENDERED, PRONOUNS, HeadKind
from .agreement import agrees, is_set_phrase, is_several
from .reading import ALWAYS, Omission, Phrase, Reading

_IN_THE_TALK = frozenset().union(*(PRONOUNS[HeadKind[kind]] for kind in ("FIRST", "SECOND", "WE", "YOU_ALL")))
# In characters: how far from a quotation its speaker is named, and how far before a name its description stands.
_FRAME, _DESCRIPTION = 30, 12
# How many of a cluster's earlier mentions are looked through.
_RECENT = 20
# In characters: how far around a line of dialogue people take turns.
_SCENE = 200
_TOLD = re.compile(
    r"""(?:\([^()]{0,60}\))?['"’”)]{0,2} ?(?:[,·]|이?라[고는 ]|으?로 (?:알려|불|유명)|이(?:다|고|며)|[다며]\b)"""
)


def _is_its(reading: Reading, phrase: Phrase) -> bool:
    """True for 그 in 그 기능."""
    return reading.words_of(phrase) == "그" and not reading.tail(phrase.end)[0]


def _adds_nothing(reading: Reading, phrase: Phrase, name: str) -> bool:
    """True for 회사 in place of 이 회사, and for a name that stands right beside the mention."""
    if phrase.form is Form.FIRST_PERSON and name in reading.text[phrase.end : phrase.end + _FRAME].split("\n")[0]:
        return True  # 저는 구본석입니다
    around = reading.text[max(phrase.start - len(name), 0) : phrase.end + len(name)]
    return (
        name in reading.text[phrase.start : phrase.end]
        or (" " in (words := reading.words_of(phrase)) and words.replace(" ", "") in name.split())  # 이 선배, 이선배
        or (phrase.form not in (*ALWAYS, Form.FIRST_PERSON) and name in around)
        or reading.text.startswith((f" {name}", f"({name}"), phrase.end)
        or reading.text.endswith((f"{name} ", f"{name}("), 0, phrase.start)
    )


def _is_someone_else(reading: Reading, phrase: Phrase) -> bool:
    """By grammar alone: 그 is not the subject in 민준은 그를 보았다, nor in 그 사람은 그의 누나였다."""
    for subject in reading.earlier(phrase.cluster, phrase.start, 1):
        between = morphemes_in(reading.analysis, subject.end, min(phrase.start, subject.end + _FRAME))
        is_near = phrase.start - subject.end < _FRAME and reading.tail(subject.end)[2] in tuple("은는이가")
        if is_near and not any(m.tag[0] in "VE" or m.tag in ("JKS", "SS", "SF", "SP") for m in between[1:]):
            tags = [morpheme.tag for morpheme in morphemes_in(reading.analysis, phrase.end, phrase.end + _FRAME)]
            verb = next((at for at, tag in enumerate(tags) if tag[0] == "V" or tag == "XSV"), None)
            is_last = verb is not None and next((t for t in tags[verb:] if t[0] == "E" and t != "EP"), "") == "EF"
            return is_last and (tags[0] == "JKO" or tags[: (verb or 0) + 1] == ["JKG", "NNG", "VCP"])
    return False


def _is_named_later(reading: Reading, phrase: Phrase, name: str) -> bool:
    """A topic is not named again in its own sentence: 그는 민준의 손을 잡았다."""
    if reading.tail(phrase.end)[2] != "는":
        return False
    later = reading.phrases_in(phrase.end, min(reading.sentence_at(phrase.start)[1], phrase.end + _FRAME))
    return any(
        p.cluster == phrase.cluster
        and reading.words_of(p) in name
        and p.form is None
        and not reading.is_speech(p.start)
        for p in later
    )


def _speaks_at(reading: Reading, cluster: int, at: int) -> bool:
    """Whether a place may well be in the cluster's own words."""
    if quotation := span_at(reading.quotations, at):
        start, end = quotation
        if reading.speakers.get(start, {}).get("cluster") == cluster:
            return True
        before = re.split(r"[.?!]\s|\n", reading.text[max(start - 3 * _FRAME, 0) : start])[-1]
        after = re.split(r"[.?!]\s|\n", reading.text[end : end + _FRAME])[0]
        return any(
            p.form is Form.FIRST_PERSON if start <= p.start < end else reading.tail(p.end)[2] in tuple("은는이가도")
            for p in reading.phrases_in(start - len(before), end + len(after))
            if p.cluster == cluster
        )
    turn = span_at(reading.turns, at)
    return turn is not None and any(p.cluster == cluster for p in reading.phrases_in(turn[0], turn[0] + 1))


def _proper_nouns(reading: Reading, start: int, end: int) -> list[str]:
    morphemes = morphemes_in(reading.analysis, start, end)
    return [m.form for m in morphemes if m.tag in NAME_TAGS] if mention_kind(morphemes) == "name" else []


def _is_told(reading: Reading, phrase: Phrase) -> bool:
    """Whether a name is given as what someone is also called: 호는 X, Y이다; X로 알려졌다."""
    return bool(_TOLD.match(reading.text, phrase.end))


def was_called_otherwise(reading: Reading, cluster: int, at: int, name: Naming) -> bool:
    """Whether the last name before a place is another person's, as when two were taken for one."""
    if name.is_given or reading.types[cluster] not in (*PERSON_TYPES, None):
        return False
    names = (
        _proper_nouns(reading, p.start, p.end)
        for p in reading.earlier(cluster, at, _RECENT)
        if p.form in (None, Form.SURNAME) and not _is_told(reading, p)
    )
    latest = next(filter(None, names), [])
    return bool(latest) and not any(noun[:2] in name.text or noun[-2:] in name.text for noun in latest)


def _described_as(reading: Reading, phrase: Phrase, name: Naming) -> str:
    """The words of the names and nouns that go before, with those just before each: 바이오 기업 미르젠."""
    spans = [
        *name.spans[:1],
        *(p[:2] for p in reading.earlier(phrase.cluster, phrase.start, _RECENT) if not p.form),
    ]
    near = (
        re.split(r"[.,]\s|[은는가을를] ", reading.text[max(a - _DESCRIPTION, 0) : a])[-1] + reading.text[a:b]
        for a, b in spans
    )
    return " ".join([name.text, *near])


def fits(reading: Reading, phrase: Phrase, name: Naming) -> bool:
    """Whether a mention's words and its place allow it to stand for its cluster's name."""
    start, end, _, cluster, form = phrase
    words, kind = reading.words_of(phrase), reading.types[cluster]
    if form is None:
        return True
    if form is Form.TERM:  # Of 갑, 을(이하 "피고들"), the definition has only the last.
        return not words.endswith("들") or is_several(name.text, kind)
    if form in ALWAYS and is_set_phrase(reading.text, start):
        return False
    if form in ALWAYS and kind in (*PERSON_TYPES, None) and _speaks_at(reading, cluster, start):
        return False
    if words in GENDERED and (words != reading.usual_pronouns[cluster] or _is_someone_else(reading, phrase)):
        return False
    if words in GENDERED and _is_named_later(reading, phrase, name.text):
        return False
    described_as = _described_as(reading, phrase, name) if " " in words else ""
    is_allowed = agrees(words, form, name.text, kind, described_as, _is_its(reading, phrase))
    return is_allowed and not was_called_otherwise(reading, cluster, start, name)


def gains(reading: Reading, phrase: Phrase, name: Naming) -> bool:
    """Whether the name says more than the mention, and is no other name for a name."""
    start, end, *_, form = phrase
    if _adds_nothing(reading, phrase, name.text) or span_at(reading.defining, start):
        return False
    is_slight = _is_its(reading, phrase) or (form is Form.POINTING and not name.is_proper)
    if is_slight and name.text in reading.text[max(reading.sentence_at(start)[0], start - _FRAME) : start]:
        return False  # 헌법소원은 그 본질상 is clear as it is.
    if form is Form.FIRST_PERSON:
        return reading.is_speech(start)
    if form is Form.POINTING:
        return not any(m.tag == "NNP" for m in morphemes_in(reading.analysis, start, end))
    return name.is_proper or form in (Form.PRONOUN, Form.STAND_IN)


def least_score(reading: Reading, cause: Phrase | Omission, confidence: float) -> float:
    """Less doubt is allowed where, on dev, the scores were too high."""
    if not confidence:
        return 0.0
    if reading.is_speech(cause.start) if isinstance(cause, Omission) else reading.words_of(cause) == "이":
        return 1 - (1 - confidence) / 3
    is_told_of = reading.types[cause.cluster] in (*PERSON_TYPES, "group") and not reading.is_speech(cause.start)
    if is_told_of and _is_near_dialogue(reading, cause.start):
        return 1 - (1 - confidence) * 2 / 3
    return confidence


def _is_near_dialogue(reading: Reading, at: int) -> bool:
    first = bisect_left(reading.dialogue, at - _SCENE, key=lambda span: span[1])
    return any(start < at + _SCENE for start, _ in reading.dialogue[first : first + 1])


def is_in_the_talk(reading: Reading, omission: Omission) -> bool:
    """Whether the subject left out is "I" or "you", where a name would change the person."""
    latest = reading.earlier(omission.cluster, omission.start, 1)
    is_spoken_to = any(reading.text[p.start : p.end] in _IN_THE_TALK or p[:2] in reading.namer.speakers for p in latest)
    return is_spoken_to or _speaks_at(reading, omission.cluster, omission.start)
