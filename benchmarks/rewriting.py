"""How many edits are right, and how much is replaced, over `confidence`.

python benchmarks/rewriting.py --results runs/dev talk=spoken.dev.jsonl,chat.dev.jsonl books:characters=books.dev.jsonl
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import headcoref_core
from headcoref_core.calls import Coref
from headcoref_core.clusters.options import DEFAULT_CONFIDENCE
from headcoref_core.corpora import read_labelled
from headcoref_core.rewriting.rewriter import Rewriter, analyse_page
from headcoref_core.scoring.breakdown import kinds_in
from headcoref_core.scoring.links import count_replacements
from headcoref_core.scoring.meant import Judge
from headcoref_core.views.tables import table

CONFIDENCES = sorted({0.5, 0.6, 0.7, 0.8, 0.9, 0.95, DEFAULT_CONFIDENCE})
SHARES = {"right": "made", "reached": "wanted", "inserted_right": "inserted", "inserted": "dropped"}


def judged(path: Path, scheme: str | None, load: Callable[[], Coref], folder: Path) -> Iterator[tuple[Judge, Rewriter]]:
    documents, stored = read_labelled(path), folder / f"{path.stem}.json"
    if not stored.exists():
        config = load().resolver.config
        results = load()(documents, scheme=scheme, dropped=config.use_dropped, speakers=config.use_speakers)
        stored.write_text(json.dumps(results))
    for document, result in zip(documents, json.loads(stored.read_text()), strict=True):
        analysis = analyse_page(document)
        yield Judge(document, result, kinds_in(analysis)), Rewriter(analysis, result)


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="+", metavar="NAME[:SCHEME]=FILE,...")
    parser.add_argument("--results", required=True, type=Path, help="Keeps one model's results for the next run.")
    parser.add_argument("--model")
    parser.add_argument("--confidence", type=float, nargs="+", default=CONFIDENCES)
    parser.add_argument("--expand", action="store_true")
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    load, rows = cache(partial(headcoref_core.load, arguments.model)), []
    for pool in arguments.pools:
        label, _, paths = pool.partition("=")
        name, _, scheme = label.partition(":")
        pairs = [
            pair for path in paths.split(",") for pair in judged(Path(path), scheme or None, load, arguments.results)
        ]
        for confidence in arguments.confidence:
            counts = sum((count_replacements(*pair, confidence, arguments.expand) for pair in pairs), Counter[str]())
            rows.append([name, str(confidence), *(share(counts[part], counts[of]) for part, of in SHARES.items())])
    print(table(["Set", "Confidence", "Replacements right", "Replaced", "Insertions right", "Written in"], rows))


if __name__ == "__main__":
    main()
