"""The terms that a document defines for itself: 주식회사 두레물류(이하 "을"이라 한다)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .analysis import Analysis, Span, morphemes_in
from .outline import LINE_MARKER

_DEFINITION = re.compile(
    r"""(?<=\S) ?\((?:[^()\n]{1,120}[,.;] ?)?(?:다음부터|이하)(?:에서는?)?,? ?"""
    r"""(?:["'“‘「](?P<quoted>[^()"'“”‘’「」\n]{1,30})["'”’」]|(?P<bare>[^()"'“”‘’「」\n,]{1,20}?))"""
    r"""(?: ?(?:이?라고?|으?로) ?(?:약?칭?한다|칭?함|합니다|칭합니다|부른다|줄여 쓴다|표기한다)\.?)?\)"""
)
# These define a set, or nothing.
_NO_TERM = re.compile(r"같[다음습]|생략|동일|통칭|총칭|합하여|합쳐|등$|^\W+$")
# Rulings mask names with these.
_MASKS = "○□△▽◇◎☆"
_NO_NAME = re.compile(r"(?:\W|[주유][식한]회사|[사재]단법인)*|.* 등")
_TITLE = re.compile(r"""(?:(?<=[「『《〈‘“])|(?<=['"])(?=\S))[^「」『』《》〈〉‘’“”'"\n]{1,60}(?=[」』》〉’”'"]$)""")
_IN_A_NAME = ("NNG", "NNP", "SL", "SH", "SN", "XPN", "XSN", "XR", "SO")
# Before a name, these say what part it plays.
_PART = re.compile(r"(?<!\S)(?:(?:[양매임][도수대차]인|[도수]급인|위탁자|수탁자|원고|피고인?|소외|법인) )+")
_LONGEST = 60


class Definition(NamedTuple):
    """Offsets are in the clean text. The bracket ends at `end`."""

    term: str
    full: Span
    end: int


def _defined_words(analysis: Analysis, end: int) -> Span | None:
    """The title or the run of nouns before the bracket. None where that is only the end of a longer description."""
    text = analysis.clean.text
    reach = max(end - _LONGEST, text.rfind("\n", max(end - _LONGEST, 0), end) + 1)
    if marker := LINE_MARKER.match(text, reach, end):
        reach = marker.end() if text[reach - 1 : reach] in "\n" else reach
    if title := _TITLE.search(text, reach, end):
        return title.span()
    start, before = end, None
    for before in reversed(morphemes_in(analysis, reach, end)):
        if before.tag not in _IN_A_NAME and before.form[0] not in _MASKS:
            break
        start = before.start
    if before is not None and before.start < start < end and text[start - 1] != " " and before.tag[0] != "S":
        # The analyser cut a name into other parts of speech.
        start = max(text.rfind(" ", reach, start) + 1, reach)
    elif before is not None and before.start < start and (before.tag[0] == "V" or before.form in ("및", "또는")):
        return None
    if before is not None and before.tag == "NNB" and text[start + 1 : start + 2] == " ":
        start += 2  # The rest of a measure, as in 3만 원 권.
    if parts := [part.end() for part in _PART.finditer(text, start, end)]:
        start = parts[-1]
    is_vague = " " not in text[start:end] and all(m.tag == "NNG" for m in morphemes_in(analysis, start, end))
    is_described = before is not None and before.tag in ("ETM", "JKG")
    return None if end - start < 2 or (is_vague and is_described) else (start, end)


def find_definitions(analysis: Analysis) -> Iterator[Definition]:
    text = analysis.clean.text
    for found in _DEFINITION.finditer(text) if "이하" in text or "다음부터" in text else ():
        term, full = (found["quoted"] or found["bare"]).strip(), _defined_words(analysis, found.start())
        # Before 하였다, the noun is the verb of a whole clause.
        if not term or not full or _NO_TERM.search(term) or text.startswith(("하였", "했", "되었", "됐"), found.end()):
            continue
        if not _NO_NAME.fullmatch(text, *full) and text[slice(*full)] not in term:
            yield Definition(term, full, found.end())


def find_uses(analysis: Analysis, definitions: list[Definition]) -> Iterator[tuple[Span, Definition]]:
    """Each later use of a term that starts a phrase, with its latest definition. 다른 회사 is no use of 회사."""
    if not definitions:
        return
    text, pending = analysis.clean.text, definitions[::-1]
    terms = "|".join(map(re.escape, sorted({own.term for own in definitions}, key=len, reverse=True)))
    in_force: dict[str, Definition] = {}
    for use in re.finditer(rf"""(?<![^\s(,·])["'“‘]?({terms})(?![A-Za-z0-9])""", text):
        start, end = use.span(1)
        while pending and pending[-1].end <= start:
            in_force[pending[-1].term] = pending[-1]
            pending.pop()
        if (definition := in_force.get(use[1])) is None or (pending and pending[-1].full[0] <= start):
            continue
        before = morphemes_in(analysis, max(start - 12, 0), start)[-1:]
        is_modified = any(m.tag in ("MM", "NNG", "NNP") and text[m.end : start] == " " for m in before)
        goes_on = any(m.tag in ("NNG", "NNP", "XSV", "XSA", "XSN") for m in morphemes_in(analysis, end, end + 1))
        if not is_modified and not goes_on:
            yield (start, end), definition
