"""CoNLL-2012: a token a row, with the word in the fourth column and the brackets in the last."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..errors import InputError
from .brackets import BracketReader, numbered_lines, tokenise
from .document import Document, join_tokens, tidy
from .skipped import Skipped

BEGIN = re.compile(r"#\s*begin document\s*(?:\((.*)\)|([^;]*))\s*;?\s*(?:part\s+(\d+))?")
_BRACKET = re.compile(r"(\()?(\d+)(\))?\|?")
_BRACKETS = re.compile(r"(?:(?:\(\d+\)?|\d+\))\|?)+")


def _word_column(rows: list[tuple[int, list[str]]], name: str) -> int | None:
    """The word follows the row's number, wherever a tool has put that. None where there are only numbers."""
    width = min((len(columns) for _, columns in rows), default=2)
    numbered = [at for at in range(min(3, width - 1)) if all(columns[at].isdecimal() for _, columns in rows)]
    if width == 2:
        return 0
    if numbered:
        return numbered[-1] + 1 if numbered[-1] + 2 < width else None
    if width == 3 and len(rows) > 1 and len({columns[0] for _, columns in rows}) == 1:
        return 1
    raise InputError(
        f"{name}, line {rows[0][0]}: cannot tell which column holds the words; "
        "CoNLL-2012 has the document, the part, the word's number and then the word"
    )


def _parse(identifier: str, lines: list[tuple[int, str]], name: str, skipped: Skipped) -> Document:
    sentences: list[list[tuple[int, list[str]]]] = [[]]
    brackets, token = BracketReader(name), 0
    for number, line in lines:
        columns = re.split("[ \t]+", line)
        if not line:
            sentences.append([])
            continue
        if len(columns) < 2:
            raise InputError(f"{name}, line {number}: one column only; CoNLL-2012 parts them with spaces or tabs")
        if _BRACKETS.fullmatch(columns[-1]):
            for opens, entity, closes in _BRACKET.findall(columns[-1]):
                if opens:
                    brackets.open(entity, token, number)
                if closes:
                    brackets.close(entity, token, number)
        elif columns[-1] not in ("-", "_", "*"):
            raise InputError(
                f"{name}, line {number}: the last column, {columns[-1][:30]!r}, is not coreference brackets"
            )
        sentences[-1].append((number, columns))
        token += 1
    at = _word_column([row for sentence in sentences for row in sentence], name)
    text, tokens = join_tokens(("_" if at is None else columns[at] for _, columns in rows) for rows in sentences)
    spans, chains = [span for sentence in tokens for span in sentence], defaultdict(list)
    for mention in brackets.mentions():
        chains[mention.entity].append((spans[mention.first][0], spans[mention.last][1]))
    document = Document(id=identifier, text=text, tokens=tokens, clusters=list(chains.values()))
    return tidy(document, skipped, f"{name}, document {identifier}")


def read(text: str, name: str, skipped: Skipped) -> Iterator[Document]:
    identifier = None
    rows: list[tuple[int, str]] = []
    for number, line in numbered_lines(text):
        if begin := BEGIN.match(line):
            if identifier is not None:
                raise InputError(f"{name}, line {number}: a document begins before the last one has ended")
            part = int(begin[3] or 0)
            identifier, rows = (begin[1] or begin[2] or "").strip() + f"_{part}" * bool(part), []
        elif re.match(r"#\s*end document", line) and identifier is not None:
            yield _parse(identifier, rows, name, skipped)
            identifier = None
        elif not line.startswith("#"):
            if line and identifier is None:
                raise InputError(f'{name}, line {number}: CoNLL-2012 rows must follow a "#begin document" line')
            rows.append((number, line))
    if identifier is not None:
        raise InputError(f'{name}: document {identifier} has no "#end document" line; is the file cut short?')


def write(document: Document, skipped: Skipped) -> str:
    """Mentions widen to whole tokens, and spacing is lost: the format has no place for either."""
    tokenised = tokenise(document, skipped)
    brackets = tokenised.brackets()
    identifier = " ".join(str(document.id).split())
    label = re.sub(r"^$|[ #]", "_", identifier)
    lines = [f"#begin document ({identifier}); part 000"]
    for sentence in tokenised.sentences:
        for number, token in enumerate(sentence):
            word = "_".join(document.text[slice(*tokenised.tokens[token])].split()) or "_"
            marks = "|".join("(" * opens + str(m.cluster) + ")" * closes for m, opens, closes in brackets[token])
            lines.append("\t".join([label, "0", str(number), word, *"------*", marks or "-"]))
        lines.append("")
    return "\n".join([*lines, "#end document\n"])
