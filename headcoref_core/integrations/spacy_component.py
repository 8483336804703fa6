"""The spaCy component. `headcoref_spacy.py` registers it."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.tokens import Doc, SpanGroup

from headcoref.loading import load

from ..clusters.results import Result


class CorefComponent:
    """Sets `doc.spans["coref_clusters_1"]` and so on. A span is whole tokens; its group's `attrs` has exact offsets."""

    def __init__(self, prefix: str, options: dict[str, Any]) -> None:
        self.prefix, self.coref = prefix, load(**options)

    def _annotate(self, doc: Doc, result: Result) -> Doc:
        for key in [key for key in doc.spans if re.fullmatch(rf"{re.escape(self.prefix)}_\d+", key)]:
            del doc.spans[key]
        for number, cluster in enumerate(result["clusters"], 1):
            spans = (doc.char_span(m["start"], m["end"], alignment_mode="expand") for m in cluster["mentions"])
            distinct = {(span.start, span.end): span for span in spans if span is not None}
            key = f"{self.prefix}_{number}"
            doc.spans[key] = SpanGroup(doc, name=key, spans=list(distinct.values()), attrs=dict(cluster))
        return doc

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.coref(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, to_resolve = tee(docs)
        return map(self._annotate, docs, self.coref((doc.text for doc in to_resolve), batch_size=batch_size))
