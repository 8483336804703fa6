"""The cast of a book."""

import importlib
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple

from ..clusters.decoding import gather_pointers
from ..clusters.options import Options
from ..clusters.results import ClusterResult, Result
from ..runtime.checks import check_count
from ..runtime.resolver import Resolver
from ..text.analysis import Analysis, Passage
from ..text.names import Names
from .characters import NARRATOR, Census, Figure
from .ties import Tie, find_ties

LEAST_MENTIONS = 3
_MOST_ALIASES = 8
_CHAPTER_BREAK = "\n\n"


class Chapter(NamedTuple):
    title: str
    start: int


class Place(NamedTuple):
    """`line` counts from 1 in its chapter, and `start` is an offset in the whole book."""

    chapter: str
    line: int
    start: int


class Character(NamedTuple):
    name: str
    aliases: list[str]
    type: str
    mentions: int
    lines: int
    first: Place


class Line(NamedTuple):
    """A quotation, or a turn in a play."""

    speaker: str | None
    text: str
    place: Place
    end: int
    score: float


@dataclass(frozen=True)
class Cast:
    """`text` is the chapters with an empty line between them. The first clusters of `result` are the characters."""

    characters: list[Character]
    quotations: list[Line] = field(repr=False)
    ties: list[Tie] = field(repr=False)
    known: dict[str, list[str]] = field(repr=False)
    chapters: list[Chapter] = field(repr=False)
    text: str = field(repr=False)
    result: Result = field(repr=False)

    def network(self) -> Any:
        """A NetworkX graph."""
        return _files().network_of(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """By the suffix: .json for `known`, .csv, .gexf, .graphml or .html."""
        _files().save(self, path)

    def save_quotations(self, path: str | os.PathLike[str]) -> None:
        _files().save(self, path, "quotations")


def _files() -> Any:
    # By name, so that a checkpoint's code does not take the viewer along.
    return importlib.import_module("headcoref_core.books.cast_files")


def _joined(result: Result, figures: list[Figure]) -> Result:
    """The result with each figure as one cluster. These come first, in their order."""
    old = result["clusters"]
    clusters: list[ClusterResult] = []
    index: dict[int | None, int | None] = {None: None}
    for figure in figures:
        index |= dict.fromkeys(figure.clusters, len(clusters))
        mentions = sorted((m for number in figure.clusters for m in old[number]["mentions"]), key=lambda m: m["start"])
        kind = figure.types.most_common(1)[0][0] or "person"
        clusters.append({"name": figure.name, "type": kind, "mentions": mentions})
    for number, cluster in enumerate(old):
        if index.setdefault(number, len(clusters)) == len(clusters):
            clusters.append(cluster)
    found: Any = {**result, "clusters": clusters}
    for key in found.keys() & {"dropped", "quotations"}:
        found[key] = [{**item, "cluster": index[item["cluster"]]} for item in found[key]]
    return found


def _aliases(figure: Figure, census: Census) -> list[str]:
    """Without stray links: forms that it hardly has, or that are mostly another's, or its name after another word."""
    least = max(2, figure.forms.total() // 200)

    def is_alias(form: str, count: int) -> bool:
        before, _, last = form.rpartition(" ")
        if figure.name in form.split()[1:]:
            return False
        if form in census.names and (2 * count <= census.uses[form] or (before and last in census.names)):
            return False
        return count >= least or (form in census.names and figure.name[-2:] in form and form.isalnum())

    usual = [form for form, count in figure.forms.most_common() if form != figure.name and is_alias(form, count)]
    return usual[:_MOST_ALIASES]


def _known(figures: list[Figure], census: Census, text: str, given: Mapping[str, Names]) -> dict[str, list[str]]:
    """Each name binds wherever it stands, so 아버지 is listed only if it nearly always means one person."""
    known = {name: sorted(aliases - {name}) for name, aliases in given.items()}
    taken = {*given, *(alias for aliases in given.values() for alias in aliases)}

    def is_own(form: str, figure: Figure) -> bool:
        in_all = census.uses[form] if form in census.names else text.count(form)
        return len(form) > 1 and form not in taken and 5 * figure.forms[form] >= 4 * in_all

    # What the caller listed stays as it is, or a name that they took out would come back.
    fresh = [f for f in figures if f.name not in taken and f.name != NARRATOR and (f.is_bound or len(f.name) > 1)]
    leading = [f for f in fresh if f.is_bound or f.name in census.names or (f.forms[f.name] and is_own(f.name, f))]
    taken |= {figure.name for figure in leading}
    for figure in leading:
        known[figure.name] = [form for form in _aliases(figure, census) if is_own(form, figure)]
    return known


def _number_namesakes(figures: list[Figure]) -> None:
    seen = Counter[str]()
    for figure in sorted(figures, key=lambda figure: not figure.is_bound):
        seen[name := figure.name] += 1
        figure.name = name if seen[name] == 1 else f"{name} ({seen[name]})"


def describe_cast(
    analysis: Analysis,
    result: Result,
    chapters: list[Chapter],
    known: Mapping[str, Names],
    least_mentions: int = LEAST_MENTIONS,
) -> Cast:
    assert analysis.page is not None
    text, census = analysis.clean.source, Census(analysis, result, known)
    figures = [figure for figure in census.characters() if figure.is_bound or figure.types.total() >= least_mentions]
    figures.sort(key=lambda figure: -figure.types.total())
    aliases = [_aliases(figure, census) for figure in figures]
    to_bind = _known(figures, census, analysis.clean.text, known)
    _number_namesakes(figures)
    result = _joined(result, figures)
    clusters = result["clusters"]
    line_ends = [end.end() for end in re.finditer("\r\n|[\r\n]", text)]

    def place(start: int) -> Place:
        chapter = chapters[bisect_right(chapters, start, key=lambda chapter: chapter.start) - 1]
        return Place(chapter.title, bisect_right(line_ends, start) - bisect_right(line_ends, chapter.start) + 1, start)

    spoken = [(q["start"], q["end"], q["cluster"], q["score"]) for q in result.get("quotations", ())]
    cluster_at = {m["start"]: number for number, cluster in enumerate(clusters) for m in cluster["mentions"]}
    for turn in analysis.page.turns:
        if body := analysis.clean.text[turn.body : turn.end].rstrip():
            speaker = cluster_at.get(int(analysis.clean.starts[turn.name_start]))
            spoken.append((*analysis.clean.source_span(turn.body, turn.body + len(body)), speaker, 1.0))
    spoken.sort(key=lambda line: line[0])
    lines = [
        Line(None if speaker is None else clusters[speaker]["name"], text[start:end], place(start), end, score)
        for start, end, speaker, score in spoken
    ]
    said = Counter(speaker for _, _, speaker, _ in spoken)
    people = clusters[: len(figures)]
    characters = [
        Character(c["name"], own, c["type"], len(c["mentions"]), said[number], place(c["mentions"][0]["start"]))
        for number, (c, own) in enumerate(zip(people, aliases, strict=True))
    ]
    ties = find_ties(text, people, [line[:3] for line in spoken], [c.start for c in chapters])
    return Cast(characters, lines, ties, to_bind, chapters, text, result)


def _titled(book: Any) -> list[tuple[str, str]]:
    if isinstance(book, bytes | os.PathLike) or not isinstance(book, Iterable):
        raise TypeError(f"A book is a text, a list of chapters or a dict of them by title, not {type(book).__name__}.")
    chapters = book.items() if isinstance(book, Mapping) else enumerate([book] if isinstance(book, str) else book, 1)
    titled = [(str(title), text) for title, text in chapters]
    for title, text in titled:
        if not isinstance(text, str):
            raise TypeError(f"Chapter {title} is {type(text).__name__}, not str.")
    return titled


def find_cast(
    resolver: Resolver, book: Any, options: Options, least_mentions: int = LEAST_MENTIONS, progress: bool = False
) -> Cast:
    """`book` is a text, a list of chapters, or a dict of them by title."""
    from tqdm import tqdm

    titled, config = _titled(book), resolver.config
    check_count("least_mentions", least_mentions)
    if not (config.use_discourse and config.use_types):
        raise ValueError("A cast needs a model trained with use_discourse and use_types, and this one was not.")
    starts = accumulate((len(text) + len(_CHAPTER_BREAK) for _, text in titled), initial=0)
    chapters = [Chapter(title, start) for (title, _), start in zip(titled, starts, strict=False)]
    passage = Passage(_CHAPTER_BREAK.join(text for _, text in titled))
    options = replace(options, speakers=config.use_speakers, rewrite=False)
    with tqdm(desc="Analysing", unit=" blocks", disable=not progress, smoothing=0, leave=False) as bar:
        [layout] = resolver.lay_out([passage], options.all_names())
        bar.set_description("Reading", refresh=False)
        bar.reset(len(layout.blocks))

        def scores() -> Iterable[Any]:
            for block in resolver.scorer.score([layout], options.scheme):
                bar.update()
                yield block

        pointers = gather_pointers(layout, scores(), config)
        bar.set_description("Deciding")
        result = resolver.decode(layout, pointers, options)
        return describe_cast(layout.analysis, result, chapters, options.known, least_mentions)
