"""Links that the wording all but states, and that are too rare for the network to have learned well."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from ..blocks.discourse import Role
from ..blocks.layout import Layout
from ..text.people import SURNAMES, is_full_name
from ..text.pronouns import HeadKind
from .answers import KEPT
from .decoding import Pointers
from .forms import TITLE

_CALLS = re.compile(" (?:부[르른릅]|불[러렀])")
_AS = re.compile(r"""['"’”]?(?:이?라고?|으?로)도?\Z""")
_WORD_BEFORE = re.compile(r"(?<!\w)([가-힣]{1,3}) $")
_AFTER_SURNAME = re.compile(rf" (?<=(?<!\w)[{''.join(SURNAMES)}] )(?=([가-힣]{{1,8}}))")
_PAIR_WITHIN = 2  # sentences
Link = tuple[int, int]


def _surnames_with_titles(layout: Layout, strings: Collection[str]) -> Iterator[Link]:
    """한 대표 after 한승우 대표, where nobody else has had that surname and title."""
    bearers: dict[tuple[str, str], dict[str, int]] = {}
    analysis = layout.analysis
    titles = {word[:cut] for word in _AFTER_SURNAME.findall(analysis.clean.text) for cut in range(1, len(word) + 1)}
    titles = {title for title in titles if title in strings and TITLE.fullmatch(title)}
    for number, head in enumerate(analysis.heads if titles else ()):
        if head.string not in titles:
            continue
        # The analyser may take the surnames 한 and 이 for determiners, so this goes by the letters.
        start = analysis.morphemes.ends[head.morpheme] - len(head.string)
        before = _WORD_BEFORE.search(analysis.clean.text, max(start - 4, 0), start)
        if before and (name := before[1])[0] in SURNAMES:
            named = bearers.setdefault((name[0], head.string), {})
            if is_full_name(name) and not TITLE.fullmatch(name):
                named[name] = number
            elif len(name) == 1 and len(named) == 1:
                yield number, next(iter(named.values()))


def _former_and_latter(layout: Layout) -> Iterator[Link]:
    """전자 and 후자, in one sentence or two, go with the members of the pair before them."""
    heads, morphemes, sentences = layout.analysis.heads, layout.analysis.morphemes, layout.places[:, 1].astype(int)
    assert layout.discourse is not None
    roles = layout.discourse.roles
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
    text = layout.analysis.clean.text
    if not _CALLS.search(text):
        return
    ends, sentences = layout.spans[layout.heads, 1].astype(int), layout.places[:, 1].astype(int)
    for verb in _CALLS.finditer(text):
        if (found := _AS.search(text, max(verb.start() - 5, 0), verb.start())) is None:
            continue
        epithet = int(np.searchsorted(ends, found.start()))
        if epithet == len(ends) or ends[epithet] != found.start() or talk.kinds[epithet] != HeadKind.NOUN:
            continue
        before = np.arange(np.searchsorted(sentences, sentences[epithet]), epithet)
        for named in before[talk.roles[before] == Role.OBJECT][-1:].tolist():
            if talk.kinds[named] == HeadKind.NOUN:
                yield epithet, named
            for row in range(*np.searchsorted(answers.heads, [named, named + 1])):
                yield epithet, int(answers.others[row, KEPT + answers.chances[row, KEPT:].argmax()])


def find_stated_links(layout: Layout, pointers: Pointers, strings: Collection[str]) -> dict[int, int]:
    """For a noun, the earlier noun that it goes with. `strings` are those of the heads."""
    pairs = _former_and_latter(layout) if "후자" in strings else ()
    links = (*_surnames_with_titles(layout, strings), *pairs, *_epithets(layout, pointers))
    heads = layout.analysis.heads
    return {head: to for head, to in links if to < head and heads[head].kind == heads[to].kind == HeadKind.NOUN}
