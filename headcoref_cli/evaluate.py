"""`headcoref score`, `headcoref evaluate` and `headcoref compare`."""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any

import typer

from . import options
from .streams import writing


class Match(StrEnum):
    head = "head"
    exact = "exact"


MatchChoice = Annotated[Match, typer.Option(help="Match mentions by their heads or by their whole spans.")]


class AnalysisSource(StrEnum):
    given = "given"
    own = "own"


def _show(report: dict[str, Any], as_json: bool) -> None:
    from headcoref_core.corpora.jsonl import json_line
    from headcoref_core.views.tables import render

    with writing(None) as write:
        write(json_line(report) if as_json else render(report) + "\n")


def score(
    key: options.File,
    response: options.File,
    match: MatchChoice = Match.head,
    singletons: options.Singletons = False,
    against: Annotated[
        str | None, typer.Option(callback=options.existing, help="A second response, for a paired test.")
    ] = None,
    format: options.Format = None,
    as_json: options.Json = False,
) -> None:
    """Score a response against a key: MUC, B³, CEAF-φ4 and their mean."""
    from headcoref_core.corpora import read_documents, read_labelled
    from headcoref_core.scoring.pairing import pair_documents
    from headcoref_core.scoring.reports import score_report

    keys = read_labelled(key, format)
    names = [response, against] if against else [response]
    systems = [pair_documents(keys, list(read_documents(name, format, needs_text=False)), name) for name in names]
    _show(score_report(keys, systems, match.value, singletons), as_json)


def evaluate(
    files: Annotated[list[str], typer.Argument(callback=options.existing, metavar="FILE...", help="Scored as one.")],
    models: options.Models = None,
    combine: options.Combine = options.Combination.average,
    scheme: options.Scheme = None,
    threshold: options.Threshold = None,
    analysis: Annotated[
        AnalysisSource, typer.Option(help="Use the corpus's morphemes and labels where it has them, or always ours.")
    ] = AnalysisSource.given,
    match: MatchChoice = Match.head,
    errors: Annotated[bool, typer.Option("--errors", help="List each error.")] = False,
    format: options.Format = None,
    backend: options.BackendChoice = options.BackendName.auto,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Resolve a labelled corpus, then score the result."""
    import headcoref
    from headcoref.training.tagging import tagging_report
    from headcoref_core.corpora import read_labelled
    from headcoref_core.scoring.reports import evaluation_report

    documents = [document for file in files for document in read_labelled(file, format, tags_suffice=True)]
    coref = headcoref.load(models, combine=combine.value, backend=backend.value, device=device, threads=threads)
    if not any(document.clusters for document in documents):
        _show(tagging_report(documents, coref.model, coref.tokenizer), as_json)
        return
    if analysis is AnalysisSource.own:
        documents = [replace(d, morphemes=None, dependencies=None, entities=None) for d in documents]
    config = coref.resolver.config
    asked = {"dropped": config.use_dropped, "speakers": config.use_speakers}
    results = coref(documents, scheme=scheme, threshold=threshold, **asked)
    _show(evaluation_report(documents, results, errors, config, match.value), as_json)


def compare(
    file: options.File,
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="The others are set against the first.")],
    scheme: options.Scheme = None,
    match: MatchChoice = Match.head,
    rounds: Annotated[int, typer.Option(min=1, help="Timed passes over the corpus; the median counts.")] = 3,
    format: options.Format = None,
    backend: Annotated[
        options.BackendName, typer.Option(help="Span rankers run only in torch.")
    ] = options.BackendName.torch,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Print one table of the models' scores, speed and memory, with a string-match floor."""
    from headcoref.baselines.comparison import compare_models
    from headcoref_core.corpora import read_labelled
    from headcoref_core.scoring.reports import REPORT_FORMAT

    settings = {"scheme": scheme, "backend": backend.value, "device": device, "threads": threads}
    rows = compare_models(read_labelled(file, format), models, match.value, rounds, settings)
    _show({"systems": rows, "format_version": REPORT_FORMAT}, as_json)
