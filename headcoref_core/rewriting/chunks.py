"""Parts of a text that can be read, or indexed, without the rest."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypedDict

from ..clusters.forms import Form
from ..clusters.options import Options
from ..text.analysis import Span, morphemes_in
from ..text.edits import Edit, apply_edits, edits_inside
from ..text.morphemes import Morpheme
from ..text.outline import find_headings
from .cutting import cut_by_sentences
from .guards import fits
from .rewriter import Rewriter

# A wrong name beside a chunk does less harm than one written into it, so a likelier-than-not link is enough.
_LIKELY = 0.5
# How many of a paragraph's names go with a later chunk of it, and from how many characters back at most.
_CARRIED, _REACH = 8, 1000


class Chunk(TypedDict):
    start: int
    end: int
    text: str
    indexed: str
    headings: list[str]
    entities: list[str]
    entity_types: list[str | None]
    edits: list[Edit]  # in the offsets of `source[start:end]`


class Reference(NamedTuple):
    """A place in the caller's text that speaks of something with a name."""

    at: int
    name: str
    type: str | None
    is_entity: bool
    # It has no name or noun of its own, as a pronoun or a dropped subject.
    leans: bool


def _to_clusters(rewriter: Rewriter) -> Iterator[tuple[int, int, bool]]:
    """The last clean character of each sure mention, predicate and quotation mark, its cluster, and if it leans."""
    terms = {phrase.end for phrase in rewriter.phrases if phrase.form is Form.TERM}
    for phrase in rewriter.phrases:
        if (phrase.end in terms and phrase.form is not Form.TERM) or (name := rewriter.name_of(phrase.cluster)) is None:
            continue
        is_named = name.text in rewriter.words_of(phrase)
        if is_named or (phrase.score >= _LIKELY and fits(rewriter, phrase, name.naming)):
            yield phrase.end - 1, phrase.cluster, phrase.form is not None
    yield from ((own.end - 1, own.cluster, True) for own in rewriter.omissions if own.score >= _LIKELY)
    for start, quotation in rewriter.speakers.items():
        if quotation["cluster"] is not None and quotation["score"] >= _LIKELY:
            yield start, quotation["cluster"], True


def _proper_nouns(rewriter: Rewriter, noun_types: Mapping[int, str], taken: Container[int] = ()) -> Iterator[Reference]:
    """Runs of proper nouns as they are written, apart from those that start at a place in `taken`."""

    def run_of(morpheme: Morpheme) -> int | None:
        return morpheme.sentence if morpheme.tag == "NNP" and morpheme.start not in taken else None

    for run in (list(own) for sentence, own in groupby(rewriter.analysis.morphemes, run_of) if sentence is not None):
        start, end = run[0].start, run[-1].end
        # 한빛전자 is a proper noun and a common one.
        while rest := [m for m in morphemes_in(rewriter.analysis, end, end + 1) if m.tag == "NNG" and m.end > end]:
            end = rest[0].end
        if end - start > 1 and not rewriter.text[start - 1 : start].isalnum():
            last, words = rewriter.clean.source_span(start, end)[1], " ".join(rewriter.text[start:end].split())
            yield Reference(last - 1, words, noun_types.get(last), is_entity=True, leans=False)


def _references(rewriter: Rewriter, noun_types: Mapping[int, str]) -> list[Reference]:
    references, locate = [], rewriter.clean.source_span
    for at, cluster, leans in _to_clusters(rewriter):
        kind = rewriter.types[cluster]
        if (name := rewriter.name_of(cluster)) is not None:
            is_entity = name.naming.is_proper and kind != "date"
            references.append(Reference(locate(at, at + 1)[1] - 1, name.text, kind, is_entity, leans))
    # A model links, and may pass over what is named once.
    taken = {at for own in rewriter.phrases if own.form is not Form.POINTING for at in range(own.start, own.end)}
    references += _proper_nouns(rewriter, noun_types, taken)
    return sorted(references, key=lambda reference: reference.at)


def _between(references: list[Reference], start: int, end: int) -> list[Reference]:
    first, last = (bisect_left(references, at, key=lambda reference: reference.at) for at in (start, end))
    return references[first:last]


def _entities(references: list[Reference]) -> dict[str, str | None]:
    """Each one's type, by its name."""
    types: dict[str, str | None] = {}
    for reference in (own for own in references if own.is_entity):
        types[reference.name] = types.get(reference.name) or reference.type
    return types


def _carried_names(rewriter: Rewriter, references: list[Reference], opening: int) -> list[str]:
    """The first names of the paragraph that a chunk starts in. They say what the paragraph is about."""
    line = rewriter.page.lines[bisect_right(rewriter.page.lines, opening) - 1]
    if not line < opening < len(rewriter.text):
        return []
    start, end = rewriter.clean.source_span(max(line, opening - _REACH), opening)
    return list(_entities(_between(references, start, end)))[:_CARRIED]


def cut_chunks(
    rewriter: Rewriter, spans: Sequence[Span] | None, size: int, options: Options, noun_types: Mapping[int, str]
) -> list[Chunk]:
    """`noun_types` has the model's type for each noun, by where it ends."""
    source, headings = rewriter.clean.source, find_headings(rewriter.analysis)
    edits, expansions = (rewriter.edits(options.confidence, expand) for expand in (options.expand, True))
    # Clusters' names are longer than the nouns as written, and a list of them drowns a chunk's embedding.
    references, written = _references(rewriter, noun_types), list(_proper_nouns(rewriter, noun_types))
    chunks = []
    for start, end in cut_by_sentences(rewriter.analysis, headings, size) if spans is None else spans:
        inside = _between(references, start, end)
        types = _entities(inside)
        # The chunk's first word decides, since a heading's own markup comes before it.
        opening = rewriter.clean.clean_span(start, end)[0]
        above = bisect_right(headings, opening, key=lambda heading: heading.start)
        path = list(headings[above - 1].path) if above else []
        own, body = (
            edits_inside(edits, start, end),
            apply_edits(source, edits_inside(expansions, start, end), start, end),
        )
        holds_heading = above and opening == headings[above - 1].start
        said = "\n".join([*(path[:-1] if holds_heading else path), body])
        leant_on = [reference.name for reference in inside if reference.leans and reference.name not in said]
        # The chunk's own names are said again, so that they weigh more than those that are only carried.
        repeated = _entities(_between(written, start, end))
        names = dict.fromkeys([*leant_on, *repeated, *_carried_names(rewriter, written, opening)])
        chunks.append(
            Chunk(
                start=start,
                end=end,
                text=apply_edits(source, own, start, end),
                indexed=said + (f"\n{', '.join(names)}" if names else ""),
                headings=path,
                entities=list(types),
                entity_types=list(types.values()),
                edits=[Edit(start=e["start"] - start, end=e["end"] - start, replacement=e["replacement"]) for e in own],
            )
        )
    return chunks
