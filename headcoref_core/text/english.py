"""English words and their rough classes, from word lists. Any word outside the closed classes may be a head."""

import re
from collections.abc import Iterator, Sequence

from .labels import NOMINAL_TAGS
from .morphemes import Morpheme, Morphemes
from .names import Names

_WORD = re.compile(
    r"(?:Mrs?|Ms|Dr|St|Prof|Rev|Capt|Col|Gen|Lt|Messrs|Mme|Jr|Sr|Co|Inc|[A-HJ-Z])\.|(?i:n['’]t|['’](?:s|d|m|ll|re|ve))\b"
    r"|\w+?(?=(?i:n['’]t)\b)|\w+(?:(?:-|(?<=\d)[.,:](?=\d)|['’](?!(?i:s|d|m|ll|re|ve)\b))\w+)*|-{2,}|\.{2,}|\S"
)
_CLOSED_CLASSES = {
    "NP": "i me my mine myself you your yours yourself yourselves thou thee thy thine ye he him his himself she her "
    "hers herself it its itself we us our ours ourselves they them their theirs themselves",
    "MM": "a an the every no such very",
    "JKB": "of in on at by for from to with without within into upon about above across after against along among "
    "around before behind below beneath beside between beyond during like near off over since through toward towards "
    "under until named called",
    "JKG": "'s",
    "ETM": "who whom whose which where when",
    "EC": "but if because as than though although while whether yet nor",
    "VX": "am is are was were be been being have has had having do does did will would shall should can could might "
    "must 'd 'm 'll 're 've",
    "MAG": "not n't so too then now also just never ever again still how why what up out",
    # A noun suffix may be a head yet start no mention, which suits the word that heads "Tom and Mary".
    "XSN": "and or",
    "SF": ". ! ?",
    "SP": ", ; : -- —",
    "SS": "( ) [ ] \" ' “ ” ‘",
}
_TAG_OF_WORD = {word: tag for tag, words in _CLOSED_CLASSES.items() for word in words.split()}
_AFTER_THE_HEAD = frozenset({"JKB", "ETM", "EC", "VX", "SP", "SS"})
_ADJECTIVE_COMMA_WITHIN = 3


def _tag(word: str, form: str) -> str:
    if tag := _TAG_OF_WORD.get(form):
        return tag
    return "SN" if word[0].isdigit() else "NNP" if word[0].isupper() else "NNG" if word[0].isalpha() else "SW"


def find_english_morphemes(texts: Sequence[str], threads: int, names: Names, cutoff: float) -> Iterator[Morphemes]:
    for text in texts:
        found, sentence, has_ended = Morphemes(), 0, False
        for word in _WORD.finditer(text):
            form = word[0].lower().replace("’", "'")
            tag = _tag(word[0], form)
            sentence += has_ended and (word[0][0].isupper() or word[0] in "“‘")
            has_ended = tag == "SF" or (has_ended and tag == "SS" and word[0] not in "“‘")
            found.append(Morpheme(form, tag, *word.span(), sentence))
        yield found


def english_heads_by_rank(mention: Sequence[Morpheme]) -> list[int]:
    """The last noun before a preposition or a clause. If a shorter mention has that, a conjunction, then the rest."""
    nouns: list[int] = []
    for at, word in enumerate(mention):
        parts_adjectives = word.form == "," and mention[0].tag == "MM" and at < _ADJECTIVE_COMMA_WITHIN
        if nouns and not parts_adjectives and (word.tag in _AFTER_THE_HEAD or word.form == "that"):
            break
        if word.tag in NOMINAL_TAGS and word.tag != "XSN":
            nouns.append(at)
    conjunctions = [at for at, word in enumerate(mention) if word.tag == "XSN"]
    return [*nouns[-1:], *conjunctions, *reversed(range(len(mention)))]
