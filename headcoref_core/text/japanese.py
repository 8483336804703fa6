"""Japanese morphemes, from Sudachi."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from .morphemes import Morpheme, Morphemes, cut_into_pieces
from .names import Names

# Sudachi's first two levels, or else its first, as the nearest Sejong tag.
_TAGS = {
    "名詞,固有名詞": "NNP", "名詞,数詞": "SN", "名詞": "NNG", "代名詞": "NP", "接尾辞,名詞的": "XSN", "接尾辞": "XSA",
    "接頭辞": "XPN", "形状詞": "XR", "動詞": "VV", "形容詞": "VA", "連体詞": "MM", "副詞": "MAG", "接続詞": "MAJ",
    "感動詞": "IC", "助動詞": "EP", "助詞,格助詞": "JKB", "助詞,接続助詞": "EC", "助詞": "JX", "記号": "SL",
    "補助記号,句点": "SF", "補助記号,読点": "SP", "補助記号,括弧開": "SS", "補助記号,括弧閉": "SS", "補助記号": "SW",
}  # fmt: skip
# その and この stand for an earlier noun, as "its" does.
_TAG_OF_WORD = {("連体詞", "その"): "NP", ("連体詞", "この"): "NP", ("助詞", "の"): "JKG"}


@cache
def _dictionary() -> Any:
    try:
        from sudachipy import Dictionary

        return Dictionary(dict="core")
    except ImportError as error:
        raise ImportError("This model analyses Japanese. Run: pip install sudachipy sudachidict_core") from error


def _tag(word: str, levels: tuple[str, ...]) -> str:
    return _TAG_OF_WORD.get((levels[0], word)) or _TAGS.get(",".join(levels[:2])) or _TAGS.get(levels[0], "UN")


def find_japanese_morphemes(texts: Sequence[str], threads: int, names: Names, cutoff: float) -> Iterator[Morphemes]:
    # The shortest units, since a noun inside a compound can be a mention. One analyser cannot serve two threads.
    analyser = _dictionary().tokenizer(mode="A")
    for text in texts:
        found, sentence = Morphemes(), 0
        for at, piece in cut_into_pieces(text):
            for token in analyser.tokenize(piece):
                word = token.surface()
                tag = _tag(word, token.part_of_speech())
                if word.strip():
                    found.append(Morpheme(word, tag, at + token.begin(), at + token.end(), sentence))
                sentence += word in ("。", "！", "？") or "\n" in word
        yield found
