"""`headcoref evaluate`."""

import json

from . import options


def evaluate(
    file: options.File,
    model: options.Model = None,
    scheme: options.Scheme = None,
    threshold: options.Threshold = None,
    backend: options.BackendChoice = options.Backend.auto,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Resolve a labelled corpus, then score the result."""
    import headcoref
    from headcoref.corpora import read_labelled
    from headcoref.scoring.matching import count_by_word, spans_of
    from headcoref.scoring.metrics import METRICS, summarise

    documents = read_labelled(file)
    coref = headcoref.load(model, backend=backend.value, device=device, threads=threads)
    results = coref(documents, scheme=scheme, threshold=threshold)
    pairs = zip(documents, results, strict=True)
    scores = summarise(sum(count_by_word(d.text, d.clusters or [], spans_of(result)) for d, result in pairs))  # type: ignore[arg-type]
    if as_json:
        print(json.dumps(scores))
        return
    for metric in METRICS:
        print(f"{metric:10}" + "".join(f"{name} {value:5.1f}  " for name, value in scores[metric].items()))
    print(f"conll_f1  {scores['conll_f1']:.1f}")
