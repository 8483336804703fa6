"""Links that the wording all but states, and that are too rare for the network to have learned well."""

import re
from collections.abc import Iterator

import numpy as np

from ..blocks.discourse import Role
from ..blocks.layout import Layout
from ..text.people import SURNAMES, is_full_name
from ..text.pronouns import HeadKind
from .answers import KEPT
from .decoding import Pointers
from .forms import TITLE

_IS_CALLED = re.compile(r"""['"’”]?(?:이?라고?|으?로)(?:도)? (?:부[르른릅]|불[러렀])""")
_PAIR_WITHIN = 2  # sentences
Link = tuple[int, int]


def _surnames_with_titles(layout: Layout) -> Iterator[Link]:
    """한 대표 after 한승우 대표, where nobody else has had that surname and title."""
    bearers: dict[tuple[str, str], dict[str, int]] = {}
    for number, (_, _, title, modifiers, *_) in enumerate(layout.analysis.heads):
        if modifiers and modifiers[0][0] in SURNAMES and TITLE.fullmatch(title):
            named = bearers.setdefault((modifiers[0][0], title), {})
            if is_full_name(modifiers[0]) and not TITLE.fullmatch(modifiers[0]):
                named[modifiers[0]] = number
            elif len(modifiers[0]) == 1 and len(named) == 1:
                yield number, *named.values()


def _former_and_latter(layout: Layout) -> Iterator[Link]:
    """전자 and 후자, in one sentence or two, go with the members of the pair before them."""
    heads, morphemes, sentences = layout.analysis.heads, layout.analysis.morphemes, layout.places[:, 1]
    roles = layout.discourse.roles if layout.discourse else []
    for latter in (number for number, head in enumerate(heads) if head.string == "후자"):
        near = range(int(np.searchsorted(sentences, sentences[latter] - _PAIR_WITHIN)), latter)
        former = next((at for at in reversed(near) if heads[at].string == "전자"), 0)
        joined = (at for at in reversed(near) if at < former and morphemes[heads[at].morpheme + 1].form in ("와", "과"))
        if (first := next(joined, None)) is not None:
            second = next((at for at in range(first + 1, former) if roles[at] not in (Role.OTHER, Role.OWNER)), None)
            yield from [(former, first), (latter, second)] if second is not None else []


def _epithets(layout: Layout, pointers: Pointers) -> Iterator[Link]:
    """In 그를 검귀라고 불렀다, the epithet goes with the object, or with the noun that this most points to."""
    talk, answers = layout.discourse, pointers.answers
    assert talk is not None and answers is not None
    ends = layout.spans[layout.heads, 1]
    for found in _IS_CALLED.finditer(layout.analysis.clean.text):
        epithet = int(np.searchsorted(ends, found.start()))
        if epithet == len(ends) or ends[epithet] != found.start() or talk.kinds[epithet] != HeadKind.NOUN:
            continue
        before = np.arange(np.searchsorted(layout.places[:, 1], layout.places[epithet, 1]), epithet)
        for named in before[talk.roles[before] == Role.OBJECT][-1:].tolist():
            if talk.kinds[named] == HeadKind.NOUN:
                yield epithet, named
            for row in np.flatnonzero(answers.heads == named):
                yield epithet, int(answers.others[row, KEPT + answers.chances[row, KEPT:].argmax()])


def find_stated_links(layout: Layout, pointers: Pointers) -> dict[int, int]:
    """For a noun, the earlier noun that it goes with."""
    links = (*_surnames_with_titles(layout), *_former_and_latter(layout), *_epithets(layout, pointers))
    kinds = layout.places[:, -1]
    return {head: to for head, to in links if to < head and kinds[head] == kinds[to] == HeadKind.NOUN}
