"""Write CorefUD's CoNLL-U. `docs/formats.md` has the attributes that keep offsets inside tokens."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .brackets import Tokenised, TokenMention, tokenise
from .conllu import ATTRIBUTES, DECLARATION, NEW_DOCUMENT, RELATIONS, empty_node_link, escape
from .document import Document, Dropped
from .skipped import Skipped

# These name the entities of the file that was read.
_REPLACED = ("Entity=", "Bridge=", "SplitAnte=", "Split=", "Quotation=", "PredicateSpan=")


@dataclass(eq=False)
class _Row:
    columns: list[str]
    misc: list[str]
    marks: str = ""
    # New empty nodes that go before this row.
    before: list["_Row"] = field(default_factory=list)

    def line(self) -> str:
        misc = [f"Entity={self.marks}"] * bool(self.marks) + self.misc
        return "\t".join([*self.columns, "|".join(misc) or "_"])


@dataclass
class _Token:
    """`row` is its first row: its only word, or the one that spans its words."""

    row: _Row
    words: list[_Row]
    # The empty nodes of its sentence, which all its tokens share.
    empty_nodes: list[_Row]


def _parse(lines: list[str]) -> tuple[list[str | _Row], list[_Token]]:
    parsed: list[str | _Row] = []
    tokens: list[_Token] = []
    empty_nodes: list[_Row] = []
    last_part = 0
    for line in lines:
        if not line or line.startswith("#"):
            parsed.append(line)
            if not line:
                empty_nodes, last_part = [], 0
            continue
        *columns, misc = line.split("\t")
        row = _Row(columns, [item for item in misc.split("|") if item != "_" and not item.startswith(_REPLACED)])
        parsed.append(row)
        if "." in columns[0]:
            empty_nodes.append(row)
        elif "-" in columns[0]:
            tokens.append(_Token(row, [], empty_nodes))
            last_part = int(columns[0].partition("-")[2])
        elif int(columns[0]) <= last_part:
            tokens[-1].words.append(row)
        else:
            tokens.append(_Token(row, [row], empty_nodes))
    return parsed, tokens


def _empty_node(token: _Token, role: str) -> _Row:
    """The node that the file already has for this predicate and role, or a new one before the predicate."""
    numbers = [word.columns[0] for word in token.words]
    for node in token.empty_nodes:
        if not node.marks and empty_node_link(node.columns[8]) in [(number, role) for number in numbers]:
            return node
    after = f"{int(numbers[0]) - 1}."
    count = sum(node.columns[0].startswith(after) for node in token.empty_nodes)
    node = _Row([f"{after}{count + 1}", *"_______", f"{numbers[0]}:{RELATIONS[role]}"], [])
    token.row.before.append(node)
    token.empty_nodes.append(node)
    return node


class _Marker:
    """Puts one document's labels on its rows."""

    def __init__(self, document: Document, tokenised: Tokenised, lines: list[str], first_entity: int) -> None:
        self.document, self.tokenised, self.first_entity = document, tokenised, first_entity
        self.lines, self.tokens = _parse(lines)
        self.starts, self.ends = ([token[side] for token in tokenised.tokens] for side in (0, 1))

    def _entity(self, cluster: int) -> str:
        return f"e{self.first_entity + cluster}"

    def _opening(self, cluster: int, head: int) -> str:
        kind = (self.document.types[cluster] if self.document.types else None) or ""
        return f"({self._entity(cluster)}-{re.sub(r'[^A-Za-z0-9가-힣.]', '_', kind)}-{head}"

    def _predicate(self, dropped: Dropped) -> int | None:
        """The last token of the span that is not just punctuation."""
        inside = range(bisect_right(self.ends, dropped.start), bisect_left(self.starts, dropped.end))
        words = (at for at in reversed(inside) if re.search(r"\w", self.document.text[self.starts[at] : self.ends[at]]))
        return next(words, inside[-1] if inside else None)

    def mark_dropped(self, skipped: Skipped) -> None:
        for dropped in self.document.dropped or []:
            if (at := self._predicate(dropped)) is None:
                skipped.add("on no token", f"document {self.document.id}")
                continue
            node = _empty_node(self.tokens[at], dropped.role)
            node.marks = f"{self._opening(dropped.cluster, 1)})"
            if dropped[:2] != self.tokenised.tokens[at]:
                node.misc.append(f"PredicateSpan={dropped.start - self.starts[at]}/{dropped.end - self.starts[at]}")

    def mark_quotations(self) -> None:
        opened = defaultdict(list)
        for start, end, cluster in self.document.quotations or []:
            if (at := bisect_right(self.ends, start)) < len(self.tokens):
                opened[at].append(f"{self._entity(cluster)}:{start - self.starts[at]}/{end - self.starts[at]}")
        for at, quotations in opened.items():
            self.tokens[at].words[0].misc.append(f"Quotation={','.join(quotations)}")

    def rows(self) -> Iterator[str | _Row]:
        for line in self.lines:
            yield from [line] if isinstance(line, str) else [*line.before, line]

    def mark_mentions(self) -> None:
        """After the dropped subjects, since a head's position counts the empty nodes in its mention."""
        words = (row for row in self.rows() if isinstance(row, _Row) and "-" not in row.columns[0])
        order = {row: at for at, row in enumerate(words)}

        def opening(mention: TokenMention) -> str:
            (start, end), first, last = mention.span, mention.first, mention.last
            head = bisect_left(self.starts, self.document.heads.get(mention.span, mention.span)[1]) - 1
            position = order[self.tokens[head if first <= head <= last else last].words[0]]
            left, right = max(start - self.starts[first], 0), max(self.ends[last] - end, 0)
            trim = f"-trim:{left}/{right}" * bool(left or right)
            return self._opening(mention.cluster, position - order[self.tokens[first].words[0]] + 1) + trim

        for at, brackets in self.tokenised.brackets().items():
            first, last = self.tokens[at].words[0], self.tokens[at].words[-1]
            for mention, opens, closes in brackets:
                if opens:
                    first.marks += opening(mention) + ")" * (closes and first is last)
                if closes and not opens:
                    last.marks += f"{self._entity(mention.cluster)})"
                elif closes and first is not last:
                    last.marks = f"{self._entity(mention.cluster)}){last.marks}"


class Writer:
    """Entity and sentence ids are unique in a whole file, so one writer serves one file."""

    def __init__(self) -> None:
        self._entities = self._sentences = self._documents = 0

    def _plain_lines(self, document: Document, tokenised: Tokenised) -> Iterator[str]:
        """For a document that did not come from CoNLL-U."""
        text, tokens = document.text, tokenised.tokens
        for sentence in tokenised.sentences:
            self._sentences += 1
            yield f"# sent_id = {self._sentences}"
            yield f"# text = {' '.join(text[tokens[sentence[0]][0] : tokens[sentence[-1]][1]].split())}"
            for number, token in enumerate(sentence, 1):
                (start, end), is_last, misc = tokens[token], token + 1 == len(tokens), []
                space = text[end:] if is_last else text[end : tokens[token + 1][0]]
                if space != ("" if is_last else "\n" if token == sentence[-1] else " "):
                    misc.append(f"SpacesAfter={escape(space)}" if space else "SpaceAfter=No")
                misc += [f"SpacesBefore={escape(text[:start])}"] if start and not token else []
                form = re.sub("[\t\r\n]", " ", text[start:end])
                yield "\t".join([str(number), form, *"____0__", "|".join(misc) or "_"])
            yield ""

    def _with_header(self, lines: list[str], document: Document) -> list[str]:
        lines = [line for line in lines if not DECLARATION.match(line)]
        at = next((at + 1 for at, line in enumerate(lines) if NEW_DOCUMENT.match(line)), 0)
        # A scorer compares the documents' ids, so a file that had none gets none.
        is_named = at or (document.conllu_lines and not self._documents)
        header = [] if is_named else [f"# newdoc id = {' '.join(str(document.id).split())}"]
        header += [f"# global.Entity = {ATTRIBUTES}"] * (document.clusters is not None)
        return [*lines[:at], *header, *lines[at:]]

    def __call__(self, document: Document, skipped: Skipped) -> str:
        tokenised = tokenise(document, skipped, keep_sentences=True)
        lines = self._with_header(document.conllu_lines or list(self._plain_lines(document, tokenised)), document)
        marker = _Marker(document, tokenised, lines, self._entities + 1)
        marker.mark_dropped(skipped)
        marker.mark_quotations()
        marker.mark_mentions()
        self._entities += len(document.clusters or [])
        self._documents += 1
        return "\n".join(row if isinstance(row, str) else row.line() for row in marker.rows()).rstrip("\n") + "\n\n"
