"""Find people's names that the analyser cut wrongly, from their shape and from how the text uses them elsewhere."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from .candidates import PARTICLE, stems
from .labels import NOMINAL_TAGS
from .morphemes import Morpheme, Morphemes, Splice
from .turns import Turn

SURNAMES = frozenset(
    "김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남심노하곽성차주우구민진지엄채원천방공현함변염여추도소석선설마길연위표명기반왕금옥육인맹제모탁국어은편용봉"
)
_WORD = re.compile("(?<![가-힣])[가-힣]{2,7}(?![가-힣])")
_LIKE_A_FULL_NAME = re.compile(
    f"(?<![가-힣])([{''.join(sorted(SURNAMES))}][가-힣]{{2}})(?:{PARTICLE.pattern})(?![가-힣])"
)
_TAG_OF_PARTICLE = {
    particle: tag
    for tag, particles in {
        "JKS": "이가",
        "JX": "은는도만",
        "JKO": "을를",
        "JKG": "의",
        "JC": "와과",
        "JKV": "아야",
    }.items()
    for particle in particles
}


def is_full_name(word: str) -> bool:
    return len(word) == 3 and word[0] in SURNAMES


def _names_in(text: str, morphemes: Morphemes, turns: list[Turn]) -> set[str]:
    names = {text[turn.name_start : turn.name_end] for turn in turns} | set(
        filter(is_full_name, morphemes.proper_nouns())
    )
    for word in _LIKE_A_FULL_NAME.finditer(text):
        first, last = morphemes.starting_in(word.start(), word.start() + 1)
        if first < last and stems(word[0])[0] == word[1]:
            form, tag = morphemes.forms[first], morphemes.tags[first]
            # 윤도하는 as 윤도 and a verb, or 정다은이 as one unknown noun.
            if tag == "NNP" or (tag == "NNG" and form == word[0]):
                names.add(word[1])
    return names | {name[1:] for name in names if is_full_name(name)}


def _uses(text: str, names: set[str]) -> Iterator[tuple[int, int, int]]:
    """Each word that is a name, with or without a particle: its start, the name's end, and its own end."""
    openings = {name[:2] for name in names}
    for word in _WORD.finditer(text) if names else ():
        if word[0][:2] in openings and (name := next(filter(names.__contains__, stems(word[0])), word[0])) in names:
            yield word.start(), word.start() + len(name), word.end()


def mend_names(text: str, morphemes: Morphemes, turns: list[Turn]) -> tuple[Morphemes, list[tuple[int, int]]]:
    """The morphemes with each miscut name and its particle put right, and other spans that may be names."""
    starts, noun_ends = morphemes.starts, morphemes.ends_of(NOMINAL_TAGS)
    possible = [(turn.name_start, turn.name_end) for turn in turns if turn.name_end not in noun_ends]
    splices: list[Splice] = []
    for start, cut, end in _uses(text, _names_in(text, morphemes, turns)):
        first, last = morphemes.starting_in(start, end)
        if cut in noun_ends and NOMINAL_TAGS.issuperset(morphemes.tags[first : bisect_left(starts, cut)]):
            continue
        if cut == end or first == last or starts[first] != start or morphemes.ends[last - 1] > end:
            possible.append((start, cut))
        else:
            sentence, particle = morphemes.sentences[first], text[cut:end]
            name, tag = Morpheme(text[start:cut], "NNP", start, cut, sentence), _TAG_OF_PARTICLE.get(particle, "JKB")
            splices.append((first, last, [name, Morpheme(particle, tag, cut, end, sentence)]))
    return morphemes.spliced(splices), possible
