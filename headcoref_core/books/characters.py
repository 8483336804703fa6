"""Tell which of a book's clusters are characters, which are the same one, and what each is called."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..clusters.forms import has_given_name
from ..clusters.phrases import mention_kind
from ..clusters.results import Result
from ..text.analysis import Analysis, morphemes_in
from ..text.names import Names
from ..text.people import is_full_name
from ..text.pronouns import DEMONSTRATIVES, KIND_OF_PRONOUN, HeadKind

NARRATOR = "서술자"
_PEOPLE = ("man", "woman", "person")
_POLITE = re.compile(r"(?<=\w\w)(?: ?씨| [군양님])$")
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
    is_bound: bool = False

    def take(self, other: "Figure") -> None:
        self.clusters += other.clusters
        self.forms += other.forms
        self.types += other.types
        self.signs, self.narrated = self.signs + other.signs, self.narrated + other.narrated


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
            elif len(words) == 1 or not any(morpheme.tag[0] == "J" for morpheme in phrase[:-1]):
                # 이 is also a surname, as in 이 선생.
                is_pointer = len(words) > 1 and words[0] in _BACK_POINTERS and phrase[0].tag != "NNP"
                form = _POLITE.sub("", whole := " ".join(words[is_pointer:]))
                figure.forms[form] += 1
                is_called = form != whole or self._text.startswith((" 씨", "씨"), end)
                self._as_name[form] += kind == "name" or is_called
        return figure

    def _fold_endings(self) -> None:
        """형식이 is 형식, and shows that 형식 is a name."""
        forms = {form for figure in self._figures for form in figure.forms}
        for figure in self._figures:
            for form in [form for form in figure.forms if len(form) > 2 and form[-1] == "이" and form[:-1] in forms]:
                self._as_name[form[:-1]] += figure.forms[form]
                self._as_name.pop(form, None)
                figure.forms[form[:-1]] += figure.forms.pop(form)

    def _people(self) -> Iterator[Figure]:
        for figure in self._figures:
            if figure.is_bound:
                yield figure
            elif figure.types.keys() <= set(_PEOPLE):
                figure.name = max(figure.forms, key=lambda f: figure.forms[f] * (1 + 2 * (f in self.names)), default="")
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
            fuller = [form for form in figure.forms if form[1:] == figure.name and has_given_name(form)]
            if len(fuller) == 1 and not figure.is_bound and fuller[0] not in named:
                figure.name = fuller[0]
        is_narrated = narrator.narrated * _NARRATED_EVERY >= len(self._text) > 0
        return [*named.values(), *unnamed, *[narrator] * is_narrated]
