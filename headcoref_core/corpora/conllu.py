"""Read CorefUD's CoNLL-U, with the attributes that `conllu_writer.py` adds to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import InputError
from ..text.analysis import Span
from .brackets import Bracketed, BracketReader, numbered_lines
from .document import Document, Dropped, Spoken, tidy
from .skipped import Skipped

ATTRIBUTES = "eid-etype-head-other"
# The relation of an empty node to its predicate, for each role.
RELATIONS = {"subject": "nsubj", "owner": "nmod:poss"}
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?")
DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S+)")
_OFFSETS = re.compile(r"(-?\d{1,9})/(-?\d{1,9})")
_ROW_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_PART = re.compile(r"\[(\d+)/\d+\]$")
_TRIM = re.compile(r"\btrim:(\d+)/(\d+)")
_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}


def escape(space: str) -> str:
    return "".join("\\" + _ESCAPES.get(letter, f"u{ord(letter):04X}") for letter in space)


def _unescape(space: str) -> str:
    plain = {code: letter for letter, code in _ESCAPES.items()}
    return re.sub(
        r"\\(u[0-9A-Fa-f]{4}|.)", lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else plain.get(m[1], m[1]), space
    )


def empty_node_link(dependencies: str) -> tuple[str, str] | None:
    """From the ninth column: the number of an empty node's predicate, and its role."""
    for head, _, relation in (item.partition(":") for item in dependencies.split("|")):
        for role, name in RELATIONS.items():
            if f"{relation}:".startswith(f"{name}:"):
                return head, role
    return None


@dataclass
class _EmptyNode:
    link: tuple[str, str] | None
    # The tokens of its sentence, by the numbers of their words.
    tokens: dict[str, Span]
    offsets: str

    def dropped(self, cluster: int, length: int) -> Dropped | None:
        if self.link is None or (predicate := self.tokens.get(self.link[0])) is None:
            return None
        return Dropped(*(_span_from(predicate, self.offsets, length) or predicate), self.link[1], cluster)


def _span_from(token: Span, offsets: str, length: int) -> Span | None:
    """`START/END` counts characters from the start of a token."""
    found = _OFFSETS.fullmatch(offsets)
    start, end = (token[0] + int(found[1]), token[0] + int(found[2])) if found else (0, 0)
    return (start, end) if 0 <= start < end <= length else None


@dataclass
class _Rows:
    """A document, as its rows are read."""

    identifier: str
    brackets: BracketReader
    lines: list[str]
    # The fields of an opening bracket, where the file declares them.
    attributes: list[str] | None
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    sentences: list[list[Span]] = field(default_factory=lambda: [[]])
    # Every word that a bracket can stand on.
    words: list[Span | _EmptyNode] = field(default_factory=list)
    token_of_word: dict[str, Span] = field(default_factory=dict)
    quotations: list[tuple[Span, str]] = field(default_factory=list)
    # The last word of the latest token of several words, and that token's line.
    last_part_of_token: int = 0
    token_line: int = 0
    space: str | None = ""  # What follows the last token; None leaves it to the layout.

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.brackets.name}, line {line}: {cause}")

    def _check_token_is_whole(self) -> None:
        if self.last_part_of_token > len(self.token_of_word):
            raise self._error(self.token_line, f"this token runs to word {self.last_part_of_token}, which is missing")

    def end_sentence(self) -> None:
        self._check_token_is_whole()
        self.last_part_of_token, self.token_of_word = 0, {}
        if self.sentences[-1]:
            self.sentences.append([])
        if self.lines and self.lines[-1] and not self.lines[-1].startswith("#"):
            self.lines.append("")

    def attributes_of(self, opening: str) -> dict[str, str]:
        return dict(zip(self.attributes or ATTRIBUTES.split("-"), opening.split("-"), strict=False))

    def _add_token(self, form: str, misc: dict[str, str]) -> None:
        usual = " " if self.sentences[-1] else "\n"
        self.pieces.append(
            (usual if self.space is None else self.space) + _unescape(misc.get("SpacesBefore", "")) + form
        )
        self.length += len(self.pieces[-1])
        self.sentences[-1].append((self.length - len(form), self.length))
        given = "" if misc.get("SpaceAfter") == "No" else None
        self.space = _unescape(misc["SpacesAfter"]) if "SpacesAfter" in misc else given

    def _add_brackets(self, marks: str, number: int) -> None:
        if _BRACKET.sub("", marks):
            raise self._error(number, f"cannot read Entity={marks[:40]}")
        for opening, closes, closing in _BRACKET.findall(marks):
            fields = self.attributes_of(opening or closing)
            entity = closing if closing and "-" not in closing else fields.get("eid") or fields.get("GRP")
            if not entity:
                raise self._error(number, f"Entity={marks[:40]} has no eid where global.Entity puts it")
            if opening:
                self.brackets.open(entity, len(self.words) - 1, number, opening)
            if closes or closing:
                self.brackets.close(entity, len(self.words) - 1, number)

    def add_row(self, line: str, number: int) -> None:
        columns = line.split("\t") if "\t" in line else re.split(" +", line)
        row = _ROW_ID.fullmatch(columns[0].strip())
        if len(columns) != 10 or not row or not columns[1]:
            raise self._error(number, "not a CoNLL-U row of 10 columns, numbered in the first")
        misc = {key: value for key, _, value in (item.partition("=") for item in columns[9].strip().split("|"))}
        if row[2] == ".":
            link = empty_node_link(columns[8])
            self.words.append(_EmptyNode(link, self.token_of_word, misc.get("PredicateSpan", "")))
        else:
            if int(row[1]) != len(self.token_of_word) + 1 or (row[2] and int(row[3]) < int(row[1])):
                raise self._error(number, f"the row id is {row[0]}, where word {len(self.token_of_word) + 1} is due")
            if row[2]:
                self._check_token_is_whole()
            if int(row[1]) > self.last_part_of_token:
                self._add_token(columns[1], misc)
            if row[2]:
                self.last_part_of_token, self.token_line = int(row[3]), number
            else:
                self.token_of_word[str(int(row[1]))] = self.sentences[-1][-1]
                self.words.append(self.sentences[-1][-1])
                self.quotations += [(self.sentences[-1][-1], q) for q in misc.get("Quotation", "").split(",") if q]
        self.lines.append("\t".join([row[0], *columns[1:]]))
        if row[2] != "-":
            self._add_brackets(misc.get("Entity", ""), number)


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


def _finish(rows: _Rows, skipped: Skipped) -> Document:
    rows.end_sentence()
    place, text = f"{rows.brackets.name}, document {rows.identifier}", "".join(rows.pieces) + (rows.space or "")
    numbers: dict[str, int] = {}
    chains: dict[int, list[Span]] = defaultdict(list)
    types: dict[int, str | None] = {}
    heads: dict[Span, Span] = {}
    dropped = []
    for entity, places, opening in _whole_mentions(rows.brackets.mentions()):
        words, fields = [rows.words[at] for at in places], rows.attributes_of(opening)
        cluster, position = numbers.setdefault(entity, len(numbers)), fields.get("head", "")
        types[cluster] = types.get(cluster) or fields.get("etype") or None
        head = words[int(position) - 1] if position.isdecimal() and 0 < int(position) <= len(words) else words[-1]
        if isinstance(head, _EmptyNode):
            if found := head.dropped(cluster, len(text)):
                dropped.append(found)
            else:
                skipped.add("of dropped words", place)
            continue
        spoken = [word for word in words if isinstance(word, tuple)]
        left, right = map(int, trim.groups()) if (trim := _TRIM.search(opening)) else (0, 0)
        span = (spoken[0][0] + left, spoken[-1][1] - right)
        if span[0] >= span[1]:
            raise InputError(f"{place}: trim leaves nothing of the mention ({opening}")
        chains[cluster].append(span)
        heads.setdefault(span, head)
    quotations = []
    for token, value in rows.quotations:
        entity, _, offsets = value.rpartition(":")
        if entity in numbers and (quoted := _span_from(token, offsets, len(text))):
            quotations.append(Spoken(*quoted, numbers[entity]))
    document = Document(
        id=rows.identifier,
        text=text,
        tokens=[sentence for sentence in rows.sentences if sentence],
        clusters=[chains[cluster] for cluster in numbers.values()] if numbers or rows.attributes else None,
        heads=heads,
        types=list(types.values()) if any(types.values()) else None,
        dropped=sorted(dropped) or None,
        quotations=sorted(quotations) or None,
        conllu_lines=rows.lines,
    )
    return tidy(document, skipped, place)


def read(text: str, name: str, skipped: Skipped) -> Iterator[Document]:
    rows, attributes, documents = None, None, 0
    # Comments belong to the sentence after them, which may turn out to open a document.
    comments: list[str] = []
    for number, line in numbered_lines(text):
        is_row = bool(line) and not line.startswith("#")
        begins = NEW_DOCUMENT.match(line)
        if begins or (rows is None and is_row):
            if rows is not None:
                if any(map(NEW_DOCUMENT.match, comments)):  # The last document was empty.
                    rows.lines, comments = comments, []
                yield _finish(rows, skipped)
            documents += 1
            rows = _Rows((begins and begins[1]) or f"document-{documents}", BracketReader(name), [], attributes)
        if declared := DECLARATION.match(line):
            attributes = declared[1].split("-")
            if rows is not None and not rows.lines:
                rows.attributes = attributes
        if line and not is_row:
            comments.append(line)
        elif rows is not None and is_row:
            if re.match(r"1[-\s]", line) and rows.token_of_word:  # The empty line between sentences is missing.
                rows.end_sentence()
            rows.lines += comments
            rows.attributes, comments = attributes, []
            rows.add_row(line, number)
        elif rows is not None:
            rows.end_sentence()
    if rows is not None:
        rows.lines = rows.lines or comments
        yield _finish(rows, skipped)
