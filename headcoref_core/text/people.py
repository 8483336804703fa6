"""Find people's names that the analyser cut wrongly, from their shape and from how the text uses them elsewhere."""

import re
from bisect import bisect_left

from .candidates import stems
from .labels import NOMINAL_TAGS
from .morphemes import Morpheme
from .turns import Turn

SURNAMES = frozenset(
    "김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남심노하곽성차주우구민진지엄채원천방공현함변염여추도소석선설마길연위표명기반왕금옥육인맹제모탁국어은편용봉"
)
_WORD = re.compile("(?<![가-힣])[가-힣]{2,7}(?![가-힣])")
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


def _names_in(words: list[tuple[int, str]], morphemes: list[Morpheme], turns: list[str]) -> set[str]:
    first_in_word = {morpheme.start: morpheme for morpheme in reversed(morphemes)}
    names = {*turns, *(m.form for m in morphemes if m.tag == "NNP" and is_full_name(m.form))}
    for start, word in words:
        if is_full_name(word[:3]) and stems(word)[:1] == (word[:3],) and (first := first_in_word.get(start)):
            # 윤도하는 as 윤도 and a verb, or 정다은이 as one unknown noun.
            names |= {word[:3]} if first.tag == "NNP" or (first.tag == "NNG" and first.form == word) else set()
    return names | {name[1:] for name in names if is_full_name(name)}


def mend_names(text: str, morphemes: list[Morpheme], turns: list[Turn]) -> tuple[list[Morpheme], list[tuple[int, int]]]:
    """The morphemes with each miscut name and its particle put right, and other spans that may be names."""
    starts = [morpheme.start for morpheme in morphemes]
    noun_ends = {morpheme.end for morpheme in morphemes if morpheme.tag in NOMINAL_TAGS}
    words = [(word.start(), word[0]) for word in _WORD.finditer(text)]
    names = _names_in(words, morphemes, [text[turn.name_start : turn.name_end] for turn in turns])
    possible = [(turn.name_start, turn.name_end) for turn in turns if turn.name_end not in noun_ends]
    mended, done = [], 0
    for start, word in words:
        if (name := next(filter(names.__contains__, stems(word)), word)) not in names:
            continue
        cut, end = start + len(name), start + len(word)
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        if cut in noun_ends and all(m.tag in NOMINAL_TAGS for m in morphemes[first:last] if m.start < cut):
            continue
        if cut == end or first == last or starts[first] != start or morphemes[last - 1].end > end:
            possible.append((start, cut))
        else:
            sentence, particle = morphemes[first].sentence, text[cut:end]
            mended += [*morphemes[done:first], Morpheme(name, "NNP", start, cut, sentence)]
            mended.append(Morpheme(particle, _TAG_OF_PARTICLE.get(particle, "JKB"), cut, end, sentence))
            done = last
    return mended + morphemes[done:], possible
