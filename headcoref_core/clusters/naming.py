"""The one place that names a cluster, for results and for rewriting."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from ..text.analysis import Analysis, Span, morphemes_in
from ..text.candidates import PARTICLE
from ..text.definitions import Definition, find_definitions
from ..text.labels import PERSON_TYPES
from ..text.morphemes import Morpheme
from ..text.outline import LINE_MARKER
from ..text.people import is_full_name
from ..text.pronouns import KIND_OF_PRONOUN, POINTERS
from .forms import Form, form_of, has_surname
from .phrases import BRACKETS, KINDS, mention_kind, points_back

# A form that is this much rarer than a cluster's usual one is more likely a stray link than its name.
_STRAY = 10
_NO_NAMES = (Form.PRONOUN, Form.POINTING, Form.STAND_IN, Form.FIRST_PERSON)
_INDEFINITE = re.compile(r"(?:한|어느|어떤)\s(?=\S\S)")
_WORD_BEFORE = re.compile(r"\w+$")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]?$")
# Laughter, a time stamp, or the byline that a news agency puts before its first sentence.
_CLUTTER = re.compile(r"(?s).*(?:[ㄱ-ㅣ]{2,}|\d:\d\d[\])]?|(?:기자|특파원) ?[=\]]|=[^()]{1,12}\))[\s,.!?~^]*")


class Naming(NamedTuple):
    """The words that can stand for a cluster anywhere, and the span of each mention that has just those."""

    text: str
    spans: list[Span]
    # A proper name, as against a common noun.
    is_proper: bool
    # A turn, a definition or the caller gave it, so it is in no doubt.
    is_given: bool = False


def best_name(texts: Sequence[str], phrases: Sequence[Sequence[Morpheme]]) -> str:
    """A name before a noun; a plain phrase before a bare surname or a clause; then the commonest, then the first."""
    if len(set(texts)) == 1:
        return texts[0]
    kinds = list(map(mention_kind, phrases))
    uses = Counter(text for text, kind in zip(texts, kinds, strict=True) if kind != "pronoun")
    usual = max(uses.values(), default=0)

    def rank(at: int) -> tuple[bool, int, bool, bool, int]:
        phrase = phrases[at]
        bare_surname = phrase[0].tag == "NNP" and texts[at][1:2] in ("", " ")
        vague = bare_surname if kinds[at] == "name" else points_back(phrase)
        wordy = any(morpheme.tag[0] in "JE" for morpheme in phrase[:-1])
        return uses[texts[at]] * _STRAY < usual, KINDS.index(kinds[at]), vague, wordy, -uses[texts[at]]

    return texts[min(range(len(texts)), key=rank)]


class Namer:
    """Offsets are in the clean text of an analysis that has its page."""

    def __init__(self, analysis: Analysis) -> None:
        assert analysis.page is not None
        self.analysis, self.text, self.lines = analysis, analysis.clean.text, analysis.page.lines
        self.speakers = {(turn.name_start, turn.name_end) for turn in analysis.page.turns}

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(find_definitions(self.analysis))

    @cached_property
    def _full_forms(self) -> dict[str, Span]:
        """A term that is defined twice names nothing by itself."""
        uses = Counter(definition.term for definition in self.definitions)
        return {own.term: own.full for own in self.definitions if uses[own.term] == 1}

    @cached_property
    def _defined_at(self) -> dict[int, Span]:
        return {own.full[1]: own.full for own in self.definitions}

    def _own_line(self, start: int, end: int) -> int:
        """Where a span starts without the heading or byline above it, and without its own line's number."""
        line = self.lines[bisect_right(self.lines, end - 1) - 1]
        if line > start:
            is_one_word = len(self.text[start:line].split()) == 1 and self.text[line - 2] != "\n"
            if is_one_word and mention_kind(morphemes_in(self.analysis, line, end)) != "name":
                return start  # 한빛\n전자
        marker = LINE_MARKER.match(self.text, line, end)
        return max(start, marker.end() if marker and marker.end() < end else line)

    def trimmed(self, start: int, end: int) -> Span:
        """Without 한, ㅋㅋ or 이 회사의 before it, a bracket after it, or a particle that came with the span."""
        if self.text[start:end] in self.analysis.names or (start, end) in self.speakers:
            return start, end
        start = self._own_line(start, end)
        while (
            start
            and self.text[start - 1] == "_"
            and (word := _WORD_BEFORE.search(self.text, max(start - 20, 0), start))
        ):
            start = word.start()
        if clutter := _CLUTTER.match(self.text, start, end):
            start = clutter.end()
        morphemes = morphemes_in(self.analysis, start, end)
        if (aside := _ASIDE.search(self.text, start, end)) and aside.start() > start:
            end = aside.start()
        elif len(morphemes) > 1 and morphemes[-1].tag[0] == "J" and morphemes[-1].form in "은는을를의이가":
            has_another = "가" <= self.text[end : end + 1] <= "힣" and morphemes[-1].form in "이가"
            end = end if has_another else max(morphemes[-1].start, morphemes[-2].end)
        if (indefinite := _INDEFINITE.match(self.text, start, end)) and morphemes and morphemes[0].tag != "NNP":
            start = start if form_of(self.analysis, start, end) is Form.SURNAME else indefinite.end()
        owned = [after.start for before, after in pairwise(morphemes) if before.tag == "JKG" and after.tag == "NNP"]
        if owned and owned[-1] < end and (morphemes[0].tag == "NP" or self.text[start:end].split()[0] in POINTERS):
            start = owned[-1]
        return start, end

    def _without_description(self, start: int, end: int) -> Span:
        """A person's name starts at the full name: 담당 주무관 심가온씨."""
        morphemes = morphemes_in(self.analysis, start, end)
        if (start, end) in self.speakers or end in self._defined_at or self.text[start:end] in self.analysis.names:
            return start, end
        for before, morpheme in pairwise(morphemes):
            if before.tag not in ("NNG", "XSN", "XPN", "JKG") and morpheme.tag != "JKG":
                break
            if morpheme.tag == "NNP" and is_full_name(morpheme.form) and self.text[morpheme.start - 1] == " ":
                return morpheme.start, end
        return start, end

    def _is_usable(self, span: Span) -> bool:
        words, morphemes = self.text[slice(*span)], morphemes_in(self.analysis, *span)
        has_whole_brackets = all(words.count(left) == words.count(right) for left, right in BRACKETS.items())
        if not morphemes or mention_kind(morphemes) == "pronoun" or form_of(self.analysis, *span) in _NO_NAMES:
            return False
        if words in self.analysis.names:
            return True
        # 정다은이 식당 is a name, its particle and the next noun, and 미군 경 is cut out of 미군 경찰.
        particles = (
            at for at, m in enumerate(morphemes[:-1]) if m.tag in ("JKS", "JKO") or (m.tag == "JX" and m.form in "은는")
        )
        is_two = any(
            self.text[morphemes[at].end] == " " and all(m.tag[0] not in "VE" for m in morphemes[at:])
            for at in particles
        )
        is_cut = morphemes[-1].end > span[1] and not PARTICLE.match(self.text, span[1]) and morphemes[-1].tag[0] == "N"
        # 인터넷은행 in 인터넷은행 모아뱅크 only describes the name.
        describes = (
            self.text.startswith(" ", span[1])
            and mention_kind(morphemes) == "noun"
            and any(m.tag == "NNP" for m in morphemes_in(self.analysis, span[1], span[1] + 2))
        )
        return has_whole_brackets and not (is_two or is_cut or describes)

    def of_span(self, span: Span) -> Naming:
        return Naming(self.text[slice(*span)], [span], is_proper=True, is_given=True)

    def name(self, mentions: Sequence[Span], kind: str | None = None, given: str | None = None) -> Naming | None:
        """None where a cluster has only words that point elsewhere.

        `given` is the name that a result has. It holds, unless it is just the words of a mention that names nothing.
        """
        trimmed = [self.trimmed(*span) for span in mentions]
        # A definition knows best where its name starts: 양수인 주식회사 벼리홀딩스(이하 "을").
        trimmed = [self._defined_at.get(span[1], span) for span in trimmed]
        trimmed = [self._without_description(*span) for span in trimmed] if kind in PERSON_TYPES else trimmed
        spans: dict[str, list[Span]] = {}
        for span in trimmed:
            if span in self.speakers or self._is_usable(span):
                spans.setdefault(self.text[slice(*span)], []).append(span)
        defined = [self._full_forms.get(self.text[slice(*span)]) for span in trimmed]
        written = {
            self._source(span): own for whole, own in zip(mentions, trimmed, strict=True) for span in (whole, own)
        }
        if given and given not in written and given not in {self._source(full) for full in defined if full}:
            return Naming(given, spans.get(given, []), is_proper=True, is_given=True)
        chosen = self.text[slice(*written[given])] if given in written else None
        speaker = next((self.text[slice(*span)] for span in trimmed if span in self.speakers), None)
        if chosen not in spans:
            chosen = speaker or self._best(spans)
        # A term stands for its full form, where that is a name or the cluster has no better one.
        if full := self._full_forms.get(chosen) if chosen else next(filter(None, defined), None):
            return self.of_span(full)
        if chosen is None:
            return None
        is_given = chosen == speaker or chosen in self.analysis.names
        return Naming(chosen, spans[chosen], is_given or self._is_proper(spans[chosen]), is_given)

    def _best(self, spans: Mapping[str, list[Span]]) -> str | None:
        """However often a text says 원고 or 정 대표, one full name says more, if it has that surname."""
        if not spans:
            return None
        forms = {text: form_of(self.analysis, *own[0]) for text, own in spans.items()}
        full = [text for text in spans if forms[text] is None and self._is_proper(spans[text])]
        usual = max(spans, key=lambda text: len(spans[text]))
        if forms[usual] is Form.SURNAME:
            full = [text for text in full if has_surname(text, usual[0])] or [usual]
        listed = sorted((span, text) for text in (full if full and forms[usual] else spans) for span in spans[text])
        return best_name([text for _, text in listed], [morphemes_in(self.analysis, *span) for span, _ in listed])

    def _is_proper(self, spans: list[Span]) -> bool:
        return any(mention_kind(morphemes_in(self.analysis, *span)) == "name" for span in spans)

    def _source(self, span: Span) -> str:
        clean = self.analysis.clean
        return clean.source[slice(*clean.source_span(*span))] if span[0] < span[1] else ""

    def as_written(self, mentions: Sequence[Mapping[str, Any]], kind: str | None) -> str | None:
        """The text of the mention that holds a cluster's name, so that a caller can find it among the mentions."""
        if len(texts := {own["text"] for own in mentions} - KIND_OF_PRONOUN.keys()) == 1:
            return texts.pop()
        spans = [self.analysis.clean.clean_span(own["start"], own["end"]) for own in mentions]
        if (naming := self.name(spans, kind)) is None:
            return None
        start, end = naming.spans[0]
        return next(
            (own["text"] for own, span in zip(mentions, spans, strict=True) if span[0] < end and start < span[1]), None
        )
