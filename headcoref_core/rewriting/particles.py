"""Make a particle or the copula agree with the word before it.

This works on the written letters, so a wrong analysis of the old word cannot spoil the new one.
"""

import re
from enum import Enum


class Final(Enum):
    """How a word's last syllable ends."""

    VOWEL = 0
    RIEUL = 1
    CONSONANT = 2


_ANY = frozenset(Final)
_DIGITS = "영일이삼사오육칠팔구"
_LETTERS = {"L": "엘", "M": "엠", "N": "엔", "R": "알"}
# Only these are surely read letter by letter; OPEC is not.
_INITIALS = re.compile(r"(?<![A-Za-z])(?:[A-Z]{1,3}|[B-DF-HJ-NP-TV-XZ]{4,})$")
_UNCHANGING = re.compile(
    "$|의|에(?!요)|엔|한테|께|도|만|까지|부터|보다|처럼|조차|마저|밖에|뿐|같이|대로|마다|하고|더러|답|다운|[인일임입측]"
)
# Each is the form after a consonant, the form after a vowel, and what may follow.
_PAIRS = [
    ("이", "가", "$"),
    ("은", "는", "$|커녕|요"),
    ("을", "를", "$|요"),
    ("과", "와", "$|[는의도만]"),
    ("으로", "로", ""),
    ("으론", "론", "$"),
    ("이었", "였", ""),
    ("이에요", "예요", ""),
    ("이여", "여", "$"),
    ("이어", "여", "[서도야]"),
    ("이", "", "[라란랑나든야래]"),
    ("에서", "서", "$|[는도부의]"),
]
# After a vowel the copula may stay or go before these.
_COPULA = re.compile("(이?)(?=[다며고니면지자네요기죠군구던냐겠거])")


def _final_of(syllable: str) -> Final:
    return {0: Final.VOWEL, 8: Final.RIEUL}.get((ord(syllable) - ord("가")) % 28, Final.CONSONANT)


def _agree(tail: str, final: Final) -> str | None:
    if _UNCHANGING.match(tail):
        return tail
    for long, short, following in _PAIRS:
        if match := re.match(f"(?:{long}|{short})(?={following})", tail):
            takes_short = final is Final.VOWEL or (final is Final.RIEUL and long.startswith("으"))
            return (short if takes_short and long != "에서" else long) + tail[match.end() :]
    if match := _COPULA.match(tail):
        return tail if final is Final.VOWEL or match[1] else "이" + tail
    return None


def finals_of(word: str, tails_seen: list[str]) -> frozenset[Final]:
    """How a word may end when read aloud. Where its spelling does not tell, the particles that the text gave it do."""
    last = word.rstrip("'\"’”)]>》〉」』!?.")[-1:]
    if "가" <= last <= "힣":
        return frozenset({_final_of(last)})
    if last.isascii() and last.isdigit():
        zeros = len(digits := word.replace(",", "")) - len(digits.rstrip("0"))
        return frozenset({_final_of("조" if 12 <= zeros < 16 else _DIGITS[int(last)])})
    fitting = frozenset(f for f in Final if all(_agree(tail, f) in (tail, None) for tail in tails_seen))
    if _INITIALS.search(word) and (spelt := _final_of(_LETTERS.get(last, "에"))) in fitting:
        return frozenset({spelt})
    return fitting or _ANY


def agree(tail: str, finals: frozenset[Final]) -> str | None:
    """The Hangul after a noun, as it must be after a new one. None if it is no particle, or if its form is in doubt."""
    forms = {_agree(tail, final) for final in finals}
    return forms.pop() if len(forms) == 1 else None
