"""Tell which of a book's clusters are characters, which are the same one, and what each is called."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..clusters.forms import SHORT_TITLES, TITLE, has_given_name
from ..clusters.phrases import mention_kind
from ..clusters.results import Result
from ..text.analysis import Analysis, morphemes_in
from ..text.candidates import PARTICLE
from ..text.names import Names
from ..text.people import SURNAMES, is_full_name
from ..text.pronouns import DEMONSTRATIVES, KIND_OF_PRONOUN, HeadKind

NARRATOR = "서술자"
_PEOPLE = ("man", "woman", "person")
_POLITE = re.compile(r"(?<=\w\w)(?: ?씨| [군양님]|이?라는 \w+)$")
_SEVERAL = re.compile(r" (?:양주|내외|부부|부처|일행|가족|[삼사]?(?:부자|부녀|모자|모녀|형제|자매|남매))$")
_ENDING = re.compile(rf"[군양]|{PARTICLE.pattern}")
# The model takes many things in fiction for people, so a name's particles have a say.
_USES = {
    "person": re.compile("에게|한테|께|더러|[아야][,.!?]| ?씨"),
    "subject": re.compile(r"[이가은는](?!\w)"),
    "place": re.compile(r"에서|서(?!\w)|에(?!게| [대의비관])"),
}
_BACK_POINTERS = DEMONSTRATIVES | {"한", "어떤", "어느"}
# A book is told in the first person if it has an unquoted 나 in every so many characters.
_NARRATED_EVERY = 1500


@dataclass
class Figure:
    """Some clusters, and how the book speaks of them."""

    clusters: list[int]
    name: str = ""
    # Its plain noun phrases: no pronouns, and nothing with a particle inside, as 형식과 선형 has.
    forms: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    # Signs of a person: speaking, and being called 그 or 그녀.
    signs: int = 0
    narrated: int = 0
    # How many of its nouns have each of the `_USES`.
    uses: Counter[str] = field(default_factory=Counter)
    is_bound: bool = False

    def take(self, other: "Figure") -> None:
        self.clusters += other.clusters
        self.forms += other.forms
        self.types += other.types
        self.uses += other.uses
        self.signs, self.narrated = self.signs + other.signs, self.narrated + other.narrated

    def acts_as_a_person(self) -> bool:
        """False for 영어, which is seldom a subject, and for 평양, which is more often a place."""
        personal = self.signs + self.uses["person"]
        is_titled = _short_title(self.name) or TITLE.fullmatch(self.name[-2:]) or is_full_name(self.name)
        is_active = personal or is_titled or 4 * self.uses["subject"] >= self.types.total()
        return bool(is_active) and self.uses["place"] <= personal


def _short_title(name: str) -> tuple[str, str] | None:
    """The surname and the title of 박부장 or 박 부장."""
    title = name[1:].lstrip()
    return (name[0], title) if name[:1] in SURNAMES and (title in SHORT_TITLES or TITLE.fullmatch(title)) else None


def _before_title(form: str) -> str | None:
    """The full name in 박태일 부장."""
    name, _, title = form.partition(" ")
    is_full = is_full_name(name) and not _short_title(name)
    return name if is_full and len(title) <= 3 and _short_title(name[0] + title) else None


def _fuller_name(figure: Figure) -> str | None:
    """허숭 for 숭, and 김병국 for 병국, if the book gives it one surname, even inside a longer phrase."""
    words = {word for form in figure.forms for word in form.split() if word[1:] == figure.name}
    fuller = [word for word in words if has_given_name(word) or (len(word) == 2 and word[0] in SURNAMES)]
    return fuller[0] if len(fuller) == 1 else None


class Census:
    """`names` are the forms that the book uses as names, even where they are common words too."""

    def __init__(self, analysis: Analysis, result: Result, known: Mapping[str, Names]) -> None:
        assert analysis.page is not None
        self._analysis, self._text = analysis, analysis.clean.text
        turns = analysis.page.turns
        self._is_spoken = bytearray(len(self._text))
        for start, end in [*analysis.page.quotations, *((turn.start, turn.end) for turn in turns)]:
            self._is_spoken[start:end] = b"\1" * (end - start)
        self._bound = {*known, *(self._text[turn.name_start : turn.name_end] for turn in turns)}
        self._as_name: Counter[str] = Counter()
        self._figures = [self._figure(result, number) for number in range(len(result["clusters"]))]
        for quotation in result.get("quotations", ()):
            if quotation["cluster"] is not None:
                self._figures[quotation["cluster"]].signs += 1
        self._fold_endings()
        self.uses = uses = Counter[str]()
        for figure in self._figures:
            uses.update(figure.forms)
        self.names = {form for form, count in self._as_name.items() if 10 * count >= uses[form]}
        self.names |= {name[1:] for name in self.names if is_full_name(name) and has_given_name(name)} & uses.keys()

    def _figure(self, result: Result, number: int) -> Figure:
        cluster = result["clusters"][number]
        figure = Figure([number], cluster["name"], is_bound=cluster["name"] in self._bound)
        figure.types[cluster.get("type", "")] = len(cluster["mentions"])
        clean = self._analysis.clean
        spans = np.array([(mention["start"], mention["end"]) for mention in cluster["mentions"]], clean.starts.dtype)
        for start, end in np.searchsorted(clean.starts, spans).tolist():
            phrase = morphemes_in(self._analysis, start, end)
            words, kind = self._text[start:end].split(), mention_kind(phrase)
            if not words:
                continue
            if kind == "pronoun" or words[-1] in KIND_OF_PRONOUN:
                person = KIND_OF_PRONOUN.get(words[-1])
                figure.narrated += person == HeadKind.FIRST and not self._is_spoken[start]
                figure.signs += person in (HeadKind.HE, HeadKind.SHE)
            elif _SEVERAL.search(self._text, start, end):
                continue
            elif len(words) == 1 or not any(morpheme.tag[0] == "J" for morpheme in phrase[:-1]):
                figure.uses.update(use for use, particle in _USES.items() if particle.match(self._text, end))
                # 이 is also a surname, as in 이 선생.
                is_pointer = len(words) > 1 and words[0] in _BACK_POINTERS and phrase[0].tag != "NNP"
                form = _POLITE.sub("", whole := " ".join(words[is_pointer:]))
                figure.forms[form] += 1
                is_called = form != whole or self._text.startswith((" 씨", "씨"), end)
                self._as_name[form] += kind == "name" or is_called
        return figure

    def _fold_endings(self) -> None:
        """형식이 is 형식, and shows that 형식 is a name. So are 형식군, 형식과 and 형 식, where they are rarer."""
        uses = Counter[str]()
        for figure in self._figures:
            uses.update(figure.forms)

        def plain(form: str) -> str:
            if len(form) > 2 and form[-1] == "이" and form[:-1] in uses:
                return form[:-1]
            is_broken = min(map(len, form.split())) == 1 and not _short_title(form)
            whole = form.replace(" ", "") if is_broken else form
            stems = [whole[:-cut] for cut in (1, 2) if len(whole) > cut and _ENDING.fullmatch(whole[-cut:])]
            return next((own for own in (whole, *stems) if uses[own] > uses[form] and self._as_name[own]), form)

        folded = {form: own for form in uses if (own := plain(form)) != form}
        for figure in self._figures:
            for form in [form for form in figure.forms if form in folded]:
                self._as_name[folded[form]] += figure.forms[form]
                self._as_name.pop(form, None)
                figure.forms[folded[form]] += figure.forms.pop(form)

    def _titled(self) -> dict[tuple[str, str] | None, str]:
        """The full name for each surname and title, where the book gives just one: 박태일 부장."""
        bearers: dict[tuple[str, str] | None, set[str]] = {}
        for form in self.uses:
            if name := _before_title(form):
                bearers.setdefault((name[0], form[4:]), set()).add(name)
        return {short: min(names) for short, names in bearers.items() if len(names) == 1}

    def _people(self) -> Iterator[Figure]:
        titled = self._titled()
        self.names |= set(titled.values())
        for figure in self._figures:
            if figure.is_bound:
                yield figure
            elif figure.types.keys() <= set(_PEOPLE):
                name = max(figure.forms, key=lambda f: figure.forms[f] * (1 + 2 * (f in self.names)), default="")
                figure.name = _before_title(name) or titled.get(_short_title(name), name)
                yield figure

    def characters(self) -> list[Figure]:
        """Clusters that go by one name are one character. Two 노파 stay two, and two known entities never merge."""
        people, narrator = list(self._people()), Figure([], NARRATOR)
        bearers: dict[str, set[str]] = {}
        for figure in people:
            if figure.is_bound or figure.name in self.names:
                bearers.setdefault(figure.name[1:] if has_given_name(figure.name) else "", set()).add(figure.name)
        taken = {figure.name for figure in people if figure.is_bound}
        full_name = {given: min(names) for given, names in bearers.items() if len(names) == 1 and given not in taken}
        named: dict[str, Figure] = {}
        unnamed = []
        for figure in sorted(people, key=lambda figure: not figure.is_bound):
            if figure.is_bound or figure.name in self.names:
                figure.name = figure.name if figure.is_bound else full_name.get(figure.name, figure.name)
                if named.setdefault(figure.name, figure) is not figure:
                    named[figure.name].take(figure)
            elif figure.narrated > 2 * figure.forms.total():
                narrator.take(figure)
            elif figure.name and figure.signs:
                unnamed.append(figure)
        for figure in named.values():
            if not figure.is_bound and (fuller := _fuller_name(figure)) and fuller not in named:
                figure.name = fuller
                self.names.add(fuller)
        is_narrated = narrator.narrated * _NARRATED_EVERY >= len(self._text) > 0
        people = [figure for figure in (*named.values(), *unnamed) if figure.is_bound or figure.acts_as_a_person()]
        return people + [narrator] * is_narrated
