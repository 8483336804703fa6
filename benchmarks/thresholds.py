"""Plot the precision of links against their recall, over `threshold`."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import headcoref
from headcoref_core.clusters.options import Options
from headcoref_core.corpora import read_labelled
from headcoref_core.scoring.lists import as_spans
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.metrics import summarise

THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="SCHEME=FILE")
    parser.add_argument("--plot", required=True, metavar="FILE.png")
    arguments = parser.parse_args()
    resolver = headcoref.load(device="cpu").resolver
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for corpus, marker in zip(arguments.corpora, "os^Dv" * len(arguments.corpora), strict=False):
        scheme, _, path = corpus.partition("=")
        documents = read_labelled(path)
        layouts = resolver.lay_out(documents)
        pointed = list(zip(layouts, resolver.point(layouts, scheme), strict=True))
        points = []
        for threshold in THRESHOLDS:
            responses = (as_spans(resolver.decode(*own, Options(scheme, threshold))) for own in pointed)
            links = summarise(sum(map(count_response, documents, responses)))["muc"]  # type: ignore[arg-type]
            print(f"{scheme:11}{threshold}  precision {links['precision']:5.1f}  recall {links['recall']:5.1f}")
            if links["recall"]:
                points.append((links["recall"], links["precision"]))
                axes.annotate(str(threshold), points[-1], xytext=(4, 4), textcoords="offset points", fontsize=8)
        axes.plot(*zip(*points, strict=True), marker=marker, label=f"{scheme} ({Path(path).stem})")
    axes.set(xlabel="Recall of links (MUC)", ylabel="Precision of links (MUC)")
    axes.legend()
    figure.savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()
