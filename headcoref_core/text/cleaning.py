"""Turn the caller's text into plain composed text, and keep the way back to the caller's offsets."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

SENTENCE_FINAL = ".!?…。\"'”’"

_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]+"
)
_DECOMPOSED = re.compile(
    ".[\u0300-\u036f\u1161-\u1175\u11a8-\u11c2\u3099\u309a]{1,4}|[\uf900-\ufaff\U0002f800-\U0002fa1d]"
)
_LINK_TARGET = r"\]\((?:https?://[^\s)]{1,500}|[!-(*-~]{1,500})\)"
_SIGNS = rf"^ ?(?:#{{1,6}}|>+|[-+]) |!?\[(?=[^\[\]]{{1,200}}{_LINK_TARGET})|{_LINK_TARGET}|[*`]+|~~"
_MARKUP = re.compile(rf"{_SIGNS}|(?<![A-Za-z0-9])_+|_+(?![A-Za-z0-9])", re.MULTILINE)
# This one spares the underscore of 파란_고래.
_PAGE_MARKUP = re.compile(
    rf"{_SIGNS}|(?<![^\W_])_+|_+(?![^\W_])|_+(?=(?:[은는이가을를의와과도에]|에게|에서)\b)", re.MULTILINE
)
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")
_LINE_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2028\u2029]")
_BREAK_AFTER_SENTENCE = re.compile(rf"(?<=[{SENTENCE_FINAL}])\n+")
_OUTER_SPACE = re.compile(r"\A\s+|\s{1,2}\Z")
_LONG_RUN = re.compile(r"(\D)\1{8,}")


@dataclass(frozen=True)
class CleanText:
    """Text whose character `i` stands for `source[starts[i]:ends[i]]`."""

    source: str
    text: str
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def same_length(cls, source: str, text: str) -> "CleanText":
        positions = np.arange(len(source), dtype=np.int32)
        return cls(source, text, positions, positions + 1)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        return int(self.starts[start]), int(self.ends[end - 1])

    def clean_span(self, start: int, end: int) -> tuple[int, int]:
        """The clean characters that a span of the source touches."""
        # Given a Python int, NumPy would convert the whole array at each call.
        return int(self.ends.searchsorted(np.int32(start), "right")), int(self.starts.searchsorted(np.int32(end)))

    def replace(self, pattern: re.Pattern[str], replacement: Callable[[str], str]) -> "CleanText":
        pieces, starts, ends, done = [], [], [], 0
        for match in pattern.finditer(self.text):
            start, end = match.span()
            new = replacement(match[0])
            if new != match[0]:
                pieces += [self.text[done:start], new]
                starts += [self.starts[done:start], self.starts[start : start + 1].repeat(len(new))]
                ends += [self.ends[done:start], self.ends[end - 1 : end].repeat(len(new))]
                done = end
        if not pieces:
            return self
        return CleanText(
            self.source,
            "".join(pieces) + self.text[done:],
            np.concatenate([*starts, self.starts[done:]]),
            np.concatenate([*ends, self.ends[done:]]),
        )


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _plain_space(space: str) -> str:
    return "\n" * min(len(_LINE_BREAK.findall(space)), 2) or " "


def clean(source: str, keep_lines: bool = False) -> CleanText:
    """Drop invisible characters and Markdown, compose Hangul, and shorten white space and long runs."""
    result = CleanText.same_length(source, source).replace(_INVISIBLE, lambda _: "")
    if not unicodedata.is_normalized("NFC", result.text):
        result = result.replace(_DECOMPOSED, lambda letters: unicodedata.normalize("NFC", letters))
    result = (
        result.replace(_ODD_SPACE, _plain_space)
        .replace(_LONG_RUN, lambda run: run[:8])
        .replace(_PAGE_MARKUP if keep_lines else _MARKUP, lambda _: "")
        .replace(_ODD_SPACE, _plain_space)
    )
    if not keep_lines:
        result = result.replace(_BREAK_AFTER_SENTENCE, lambda _: " ")
    return result.replace(_OUTER_SPACE, lambda _: "")


def clean_in_place(source: str, keep_lines: bool = False) -> CleanText:
    """As much cleaning as keeps every offset, for text that comes with its own morphemes."""
    text = _SURROGATE.sub("\ufffd", source)
    if not keep_lines:
        text = _BREAK_AFTER_SENTENCE.sub(lambda breaks: " " * len(breaks[0]), text)
    return CleanText.same_length(source, text)
