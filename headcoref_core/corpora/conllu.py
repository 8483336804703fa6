"""CorefUD's CoNLL-U. Our mentions may end inside a token; a `trim` attribute keeps that."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import InputError
from ..text.analysis import Span
from .brackets import Bracketed, BracketReader, TokenMention, numbered_lines, tokenise
from .document import Document, tidy_clusters
from .skipped import Skipped

ATTRIBUTES = "eid-etype-head-other"
_ROW_ID = re.compile(r"(\d+)(?:([-.])(\d+))?")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_PART = re.compile(r"\[(\d+)/\d+\]$")
_TRIM = re.compile(r"\btrim:(\d+)/(\d+)")
_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}


def _escape(space: str) -> str:
    return "".join("\\" + _ESCAPES.get(letter, f"u{ord(letter):04X}") for letter in space)


def _unescape(space: str) -> str:
    plain = {code: letter for letter, code in _ESCAPES.items()}
    return re.sub(
        r"\\(u[0-9A-Fa-f]{4}|.)", lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else plain.get(m[1], m[1]), space
    )


@dataclass
class _Rows:
    """A document, as its rows are read."""

    identifier: str
    brackets: BracketReader
    text: str = ""
    sentences: list[list[Span]] = field(default_factory=lambda: [[]])
    # Every word that a bracket can stand on. A dropped word (an empty node) has no span.
    words: list[Span | None] = field(default_factory=list)
    last_part_of_token: int = 0
    space: str | None = ""  # What follows the last token; None leaves it to the layout.

    def end_sentence(self) -> None:
        self.last_part_of_token = 0
        if self.sentences[-1]:
            self.sentences.append([])

    def add_token(self, form: str, misc: dict[str, str]) -> None:
        usual = " " if self.sentences[-1] else "\n"
        self.text += (usual if self.space is None else self.space) + _unescape(misc.get("SpacesBefore", "")) + form
        self.sentences[-1].append((len(self.text) - len(form), len(self.text)))
        given = "" if misc.get("SpaceAfter") == "No" else None
        self.space = _unescape(misc["SpacesAfter"]) if "SpacesAfter" in misc else given

    def add_row(self, line: str, number: int) -> None:
        columns = line.split("\t") if "\t" in line else re.split(" +", line)
        row = _ROW_ID.fullmatch(columns[0].strip())
        if len(columns) != 10 or not row or not columns[1]:
            raise InputError(
                f"{self.brackets.name}, line {number}: not a CoNLL-U row of 10 columns, numbered in the first"
            )
        misc = {key: value for key, _, value in (item.partition("=") for item in columns[9].strip().split("|"))}
        if row[2] != "." and int(row[1]) > self.last_part_of_token:
            self.add_token(columns[1], misc)
        if row[2] == "-":
            self.last_part_of_token = int(row[3])
            return
        self.words.append(None if row[2] or not self.sentences[-1] else self.sentences[-1][-1])
        if _BRACKET.sub("", misc.get("Entity", "")):
            raise InputError(f"{self.brackets.name}, line {number}: cannot read Entity={misc['Entity'][:40]}")
        for opening, closes, closing in _BRACKET.findall(misc.get("Entity", "")):
            entity = closing or opening.split("-")[0]
            if opening:
                self.brackets.open(entity, len(self.words) - 1, number, opening)
            if closes or closing:
                self.brackets.close(entity, len(self.words) - 1, number)


def _whole_mentions(mentions: list[Bracketed]) -> list[tuple[str, list[int], str]]:
    """Each mention's entity, words and attributes, with the parts of a discontinuous one joined."""
    whole: list[tuple[str, list[int], str]] = []
    unfinished: dict[str, list[int]] = {}
    for entity, first, last, opening in mentions:
        part, entity, words = _PART.search(entity), _PART.sub("", entity), list(range(first, last + 1))
        if part and part[1] != "1" and entity in unfinished:
            unfinished[entity] += words
        else:
            whole.append((entity, words, opening))
            if part:
                unfinished[entity] = words
    return whole


def _finish(rows: _Rows, attributes: str | None, skipped: Skipped) -> Document:
    place = f"{rows.brackets.name}, document {rows.identifier}"
    chains = defaultdict(list)
    heads: dict[Span, Span] = {}
    for entity, numbers, opening in _whole_mentions(rows.brackets.mentions()):
        words = [rows.words[number] for number in numbers]
        position = dict(zip((attributes or ATTRIBUTES).split("-"), opening.split("-"), strict=False)).get("head", "")
        head = words[int(position) - 1] if position.isdecimal() and 0 < int(position) <= len(words) else words[-1]
        if head is None:
            skipped.add("of dropped words", place)
            continue
        spoken = [word for word in words if word]
        left, right = map(int, trim.groups()) if (trim := _TRIM.search(opening)) else (0, 0)
        span = (spoken[0][0] + left, spoken[-1][1] - right)
        if span[0] >= span[1]:
            raise InputError(f"{place}: trim leaves nothing of the mention ({opening}")
        chains[entity].append(span)
        heads.setdefault(span, head)
    return Document(
        id=rows.identifier,
        text=rows.text + (rows.space or ""),
        tokens=[sentence for sentence in rows.sentences if sentence],
        clusters=tidy_clusters(chains.values(), skipped, place) if chains or attributes else None,
        heads=heads,
    )


def read(text: str, name: str, skipped: Skipped) -> Iterator[Document]:
    rows, attributes, documents = None, None, 0
    for number, line in numbered_lines(text):
        begins = re.match(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?", line)
        if begins or (rows is None and line and not line.startswith("#")):
            if rows is not None:
                yield _finish(rows, attributes, skipped)
            documents += 1
            rows = _Rows((begins and begins[1]) or f"document-{documents}", BracketReader(name))
        if declared := re.match(r"#\s*global\.Entity\s*=\s*(\S+)", line):
            attributes = declared[1]
        elif rows is not None and not line:
            rows.end_sentence()
        elif rows is not None and not line.startswith("#"):
            rows.add_row(line, number)
    if rows is not None:
        yield _finish(rows, attributes, skipped)


class Writer:
    """Entity and sentence ids are unique in a whole file, so one writer serves one file."""

    def __init__(self) -> None:
        self._entities = self._sentences = 0

    def _opening(self, mention: TokenMention, document: Document, tokens: list[Span]) -> str:
        own, head = tokens[mention.first : mention.last + 1], document.heads.get(mention.span)
        left, right = max(mention.span[0] - own[0][0], 0), max(own[-1][1] - mention.span[1], 0)
        position = own.index(head) + 1 if head is not None and head in own else len(own)
        return f"(e{self._entities + mention.cluster + 1}--{position}" + f"-trim:{left}/{right}" * bool(left or right)

    def __call__(self, document: Document, skipped: Skipped) -> str:
        tokenised, text = tokenise(document, skipped), document.text
        tokens, brackets = tokenised.tokens, tokenised.brackets()
        lines = [f"# newdoc id = {' '.join(str(document.id).split())}"]
        lines += [f"# global.Entity = {ATTRIBUTES}"] * (document.clusters is not None)
        for sentence in tokenised.sentences:
            self._sentences += 1
            lines.append(f"# sent_id = {self._sentences}")
            lines.append(f"# text = {' '.join(text[tokens[sentence[0]][0] : tokens[sentence[-1]][1]].split())}")
            for number, token in enumerate(sentence, 1):
                start, end = tokens[token]
                marks = "".join(
                    (self._opening(m, document, tokens) if opens else f"e{self._entities + m.cluster + 1}")
                    + ")" * closes
                    for m, opens, closes in brackets[token]
                )
                is_last = token + 1 == len(tokens)
                space = text[end:] if is_last else text[end : tokens[token + 1][0]]
                misc = [f"Entity={marks}"] * bool(marks)
                if space != ("" if is_last else "\n" if token == sentence[-1] else " "):
                    misc.append(f"SpacesAfter={_escape(space)}" if space else "SpaceAfter=No")
                misc += [f"SpacesBefore={_escape(text[:start])}"] if start and not token else []
                form = re.sub("[\t\r\n]", " ", text[start:end])
                lines.append("\t".join([str(number), form, *"____0__", "|".join(misc) or "_"]))
            lines.append("")
        self._entities += len(document.clusters or [])
        return "\n".join(lines) + "\n" * (1 if tokens else 2)
