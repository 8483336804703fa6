"""The spaCy component. `headcoref_spacy.py` registers it."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.tokens import Doc, SpanGroup

from ..clusters.results import Result
from ..light import load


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
        self._annotate_unwritten(doc, "dropped", result.get("dropped"))
        self._annotate_unwritten(doc, "quotations", result.get("quotations"))
        return doc

    def _annotate_unwritten(self, doc: Doc, kind: str, items: list[Any] | None) -> None:
        """Sets `doc.spans["coref_dropped"]` or `["coref_quotations"]`. A span's `id_` is its cluster's key."""
        key = f"{self.prefix.removesuffix('_clusters')}_{kind}"
        doc.spans.pop(key, None)
        if items is not None:
            doc.spans[key] = SpanGroup(doc, name=key, attrs={kind: items})
        for item in items or []:
            span = doc.char_span(item["start"], item["end"], item.get("role", ""), alignment_mode="expand")
            span.id_ = "" if item["cluster"] is None else f"{self.prefix}_{item['cluster'] + 1}"
            doc.spans[key].append(span)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.coref(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, to_resolve = tee(docs)
        return map(self._annotate, docs, self.coref((doc.text for doc in to_resolve), batch_size=batch_size))
