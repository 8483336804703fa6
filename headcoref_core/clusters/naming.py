"""The one place that names a cluster, for results and for rewriting."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

from ..text.analysis import Analysis, Span, morphemes_in
from ..text.candidates import PARTICLE
from ..text.definitions import Definition, find_definitions
from ..text.labels import PERSON_TYPES
from ..text.morphemes import Morphemes
from ..text.outline import LINE_MARKER
from ..text.people import SURNAMES, is_full_name
from ..text.pronouns import KIND_OF_PRONOUN
from .forms import SHORT_TITLES, TITLE, Form, form_of, has_surname
from .phrases import BRACKETS, EITHER_HALF, KINDS, after_owner, kind_in, kind_of, points_back, word_start

# A form that is this much rarer than a cluster's usual one is more likely a stray link than its name.
_STRAY = 10
_NO_NAMES = (Form.PRONOUN, Form.POINTING, Form.STAND_IN, Form.FIRST_PERSON)
_INDEFINITE = re.compile(r"(?:한|어느|어떤)\s(?=\S\S)")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]?$")
# Laughter, a time stamp, or the byline that a news agency puts before its first sentence.
_CLUTTER = re.compile(r"(?s).*(?:[ㄱ-ㅣ]{2,}|\d:\d\d[\])]?|(?:기자|특파원) ?[=\]]|=[^()]{1,12}\))[\s,.!?~^]*")
_CALLED = re.compile(r"(?<=\w)(?: ?씨| [군양님]|이)$")
# Nothing, an honorific or a title.
_AFTER_A_NAME = re.compile(rf"[이씨군양님]?| (?:님|{TITLE.pattern})")
# Syllables that Korean names hardly have.
_FOREIGN = re.compile("[그드르브스즈츠크트프흐카커케코쿠키타터테토투티파퍼페포푸바버베데디러레든틴]")


class Naming(NamedTuple):
    """The words that can stand for a cluster anywhere, and the span of each mention that has just those."""

    text: str
    spans: list[Span]
    # A proper name, as against a common noun.
    is_proper: bool
    # A turn, a definition or the caller gave it, so it is in no doubt.
    is_given: bool = False


def best_name(morphemes: Morphemes, texts: Sequence[str], phrases: Sequence[tuple[int, int]]) -> str:
    """A name before a noun; a plain phrase before a bare surname or a clause; then the commonest, then the first.

    Each phrase is its first morpheme and the one after its last.
    """
    if len(set(texts)) == 1:
        return texts[0]
    forms, tags = morphemes.forms, morphemes.tags
    kinds = [kind_of(forms[first:last], tags[first:last]) for first, last in phrases]
    uses = Counter([text for text, kind in zip(texts, kinds, strict=True) if kind != "pronoun"])
    usual = max(uses.values(), default=0)
    classes = [(uses[text] * _STRAY < usual, KINDS.index(kind)) for text, kind in zip(texts, kinds, strict=True)]

    def rank(at: int) -> tuple[bool, bool, int]:
        first, last = phrases[at]
        bare_surname = tags[first] == "NNP" and texts[at][1:2] in ("", " ")
        vague = bare_surname if kinds[at] == "name" else points_back(forms[first], tags[first])
        wordy = last > first + 1 and any(tag[0] in "JE" for tag in tags[first : last - 1])
        return vague, wordy, -uses[texts[at]]

    best = min(classes)
    return texts[min([at for at, own in enumerate(classes) if own == best], key=rank)]


class Namer:
    """Offsets are in the clean text of an analysis that has its page."""

    def __init__(self, analysis: Analysis) -> None:
        assert analysis.page is not None
        self.analysis, self.text, self.lines = analysis, analysis.clean.text, analysis.page.lines
        self.morphemes = analysis.morphemes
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
            if is_one_word and kind_in(self.morphemes, line, end) != "name":
                return start  # 한빛\n전자
        marker = LINE_MARKER.match(self.text, line, end)
        return max(start, marker.end() if marker and marker.end() < end else line)

    def trimmed(self, start: int, end: int) -> Span:
        """Without 한, ㅋㅋ or 이 회사의 before it, a bracket after it, or a particle that came with the span."""
        if self.text[start:end] in self.analysis.names or (start, end) in self.speakers:
            return start, end
        start = word_start(self.text, self._own_line(start, end))
        if clutter := _CLUTTER.match(self.text, start, end):
            start = clutter.end()
        text, morphemes, tags = self.text, self.morphemes, self.morphemes.tags
        first, last = morphemes.starting_in(start, end)
        if (aside := _ASIDE.search(text, start, end)) and aside.start() > start:
            end = aside.start()
        elif (
            last > first + 1 and tags[last - 1][0] == "J" and (particle := morphemes[last - 1]).form in "은는을를의이가"
        ):
            has_another = "가" <= text[end : end + 1] <= "힣" and particle.form in "이가"
            end = end if has_another else max(particle.start, morphemes.ends[last - 2])
        if (indefinite := _INDEFINITE.match(text, start, end)) and last > first and tags[first] != "NNP":
            start = start if form_of(self.analysis, start, end) is Form.SURNAME else indefinite.end()
        return after_owner(text, morphemes, first, last, start, end), end

    def _without_description(self, start: int, end: int) -> Span:
        """A person's name starts at the full name: 담당 주무관 심가온씨."""
        words = self.text[start:end]
        if " " not in words or (start, end) in self.speakers or end in self._defined_at or words in self.analysis.names:
            return start, end
        for before, morpheme in pairwise(morphemes_in(self.analysis, start, end)):
            if before.tag not in ("NNG", "XSN", "XPN", "JKG") and morpheme.tag != "JKG":
                break
            if morpheme.tag == "NNP" and is_full_name(morpheme.form) and self.text[morpheme.start - 1] == " ":
                return morpheme.start, end
        return start, end

    def _is_usable(self, span: Span) -> bool:
        text, morphemes, (start, end) = self.text, self.morphemes, span
        first, last = morphemes.starting_in(start, end)
        words, forms, tags = text[start:end], morphemes.forms[first:last], morphemes.tags[first:last]
        if not tags or (kind := kind_of(forms, tags)) == "pronoun" or form_of(self.analysis, start, end) in _NO_NAMES:
            return False
        if words in self.analysis.names:
            return True
        if EITHER_HALF.search(words) and any(words.count(one) != words.count(other) for one, other in BRACKETS.items()):
            return False
        # 정다은이 식당 is a name, its particle and the next noun.
        for at in range(len(tags) - 1):
            is_particle = tags[at] in ("JKS", "JKO") or (tags[at] == "JX" and forms[at] in "은는")
            if is_particle and text[morphemes.ends[first + at]] == " " and all(tag[0] not in "VE" for tag in tags[at:]):
                return False
        # 미군 경 is cut out of 미군 경찰.
        if morphemes.ends[last - 1] > end and tags[-1][0] == "N" and not PARTICLE.match(text, end):
            return False
        # 인터넷은행 in 인터넷은행 모아뱅크 only describes the name.
        goes_on = kind == "noun" and text.startswith(" ", end)
        return not (goes_on and "NNP" in morphemes.tags[slice(*morphemes.starting_in(end, end + 2))])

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
        pairs = zip(mentions, trimmed, strict=True) if given is not None else ()
        written = {self._source(span): own for whole, own in pairs for span in (whole, own)}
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
        if len(spans) < 2:
            return next(iter(spans), None)
        usual, full = max(spans, key=lambda text: len(spans[text])), []
        if form := form_of(self.analysis, *spans[usual][0]):
            full = [text for text, own in spans.items() if not form_of(self.analysis, *own[0]) and self._is_proper(own)]
        if form is Form.SURNAME:
            full = [text for text in full if has_surname(text, usual[0])] or [usual]
        listed = sorted([(span, text) for text in full or spans for span in spans[text]])
        phrases = [self.morphemes.starting_in(*span) for span, _ in listed]
        return best_name(self.morphemes, [text for _, text in listed], phrases)

    def _is_proper(self, spans: list[Span]) -> bool:
        return any(kind_in(self.morphemes, *span) == "name" for span in spans)

    def _source(self, span: Span) -> str:
        clean = self.analysis.clean
        return clean.source[slice(*clean.source_span(*span))] if span[0] < span[1] else ""

    def _in_full(self, name: str, mentions: Sequence[tuple[str, Span]]) -> str | None:
        """The plainest mention with a person's full name: 한보람 for 보람이, and 버락 오바마 for 오바마."""
        short = _CALLED.sub("", name)
        bearers: dict[str, list[str]] = {}
        for text, span in mentions:
            if short in text[1:]:
                start, end = self._without_description(*self.trimmed(*span))
                before, _, after = self.text[start:end].rpartition(short)
                if before and _AFTER_A_NAME.fullmatch(after) and self._completes(start, before, short):
                    bearers.setdefault(before, []).append(text)
        usual = max(bearers, key=lambda before: len(bearers[before]), default=None)
        return None if usual is None else min(bearers[usual], key=len)

    def _completes(self, start: int, before: str, short: str) -> bool:
        """True of a surname before a given name, and of first names before a foreigner's surname."""
        if not before.endswith(" "):
            return before in SURNAMES and len(short) <= 2 and short not in SHORT_TITLES
        tags = self.morphemes.tags[slice(*self.morphemes.starting_in(start, start + len(before)))]
        # A first name stands nowhere else, unlike 미국 in 미국 오바마.
        return set(tags) == {"NNP"} and bool(_FOREIGN.search(short)) and self._proper_nouns[before.split()[0]] <= 2

    @cached_property
    def _proper_nouns(self) -> Counter[str]:
        return Counter(compress(self.morphemes.forms, map("NNP".__eq__, self.morphemes.tags)))

    def as_written(self, texts: Sequence[str], spans: Sequence[Span], kind: str | None) -> str | None:
        """The text of the mention that holds a cluster's name, so that a caller can find it among the mentions."""
        nouns = [(text, span) for text, span in zip(texts, spans, strict=True) if text not in KIND_OF_PRONOUN]
        if len({text for text, _ in nouns}) == 1:
            return nouns[0][0]
        if (naming := self.name([span for _, span in nouns], kind)) is None:
            return None
        if kind in PERSON_TYPES and not naming.is_given and (full := self._in_full(naming.text, nouns)):
            return full
        start, end = naming.spans[0]
        return next((text for text, span in nouns if span[0] < end and start < span[1]), None)
