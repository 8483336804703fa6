"""Work on clusters that the caller brings, with no model."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from .clusters.options import DEFAULT_CONFIDENCE
from .clusters.results import ClusterResult, MentionResult
from .rewriting.rewriter import Rewriter, analyse_page
from .runtime.checks import check_fraction, check_switch
from .runtime.given_results import ScoredSpan, checked_clusters, checked_result, scored_span
from .runtime.resolver import allowed_cores
from .text.analysis import Passage
from .text.edits import Edit, apply_edits
from .text.names import checked_names

if TYPE_CHECKING:
    from .views.html import View


class Rewritten(TypedDict):
    text: str
    edits: list[Edit]


def rewrite(
    text: str,
    clusters: Any,
    *,
    confidence: float = DEFAULT_CONFIDENCE,
    names: Iterable[str] | None = None,
    expand: bool = False,
    dropped: bool | None = None,
) -> Rewritten:
    """Replace pronouns and phrases such as 이 회사 with their cluster's name, and make the particles agree.

    A result's dropped subjects are written in, unless `dropped` is False.
    """
    check_fraction("confidence", confidence)
    check_switch("expand", expand)
    check_switch("dropped", False if dropped is None else dropped)
    result = checked_result(text, clusters, dropped)
    edits = Rewriter(analyse_page(Passage(text), checked_names(names), allowed_cores()), result).edits(
        confidence, expand
    )
    return {"text": apply_edits(text, edits), "edits": edits}


def _as_cluster(text: str, given: Any, spans: list[ScoredSpan]) -> ClusterResult:
    mentions = [MentionResult(text=text[a:b], start=a, end=b, score=score) for a, b, score in sorted(spans)]
    name = given.get("name") if isinstance(given, Mapping) else None
    cluster: ClusterResult = {"name": name or mentions[0]["text"], "mentions": mentions}
    if isinstance(given, Mapping) and isinstance(given.get("type"), str):
        cluster["type"] = given["type"]
    return cluster


def _pointing(text: str, result: Any, key: str, index: dict[Any, int]) -> list[dict[str, Any]]:
    """A result's dropped subjects or quotations. `index` has each cluster's place among those that are shown."""
    items = []
    for at, item in enumerate((result.get(key) or []) if isinstance(result, Mapping) else []):
        start, end, score = scored_span(item, text, place := f"Item {at} of {key}")
        cluster = item.get("cluster") if isinstance(item, Mapping) else None
        if cluster not in index and (cluster is not None or key == "dropped"):
            raise ValueError(f"{place} points to cluster {cluster!r}, which is not there.")
        role = item.get("role", "subject") if key == "dropped" else None
        items.append({"start": start, "end": end, "score": score, "role": role, "cluster": index.get(cluster)})
    return items


def view(text: str, clusters: Any, *, gold: Any = None, title: str = "Coreference") -> "View":
    """The viewer's page, for a notebook or a file. With `gold` clusters it also shows the errors."""
    from .corpora import Document
    from .views import html

    listed: Any = clusters.get("clusters") if isinstance(clusters, Mapping) else clusters
    listed = list(listed) if isinstance(listed, Iterable) else listed
    spans = checked_clusters(text, listed)
    found = [_as_cluster(text, given, own) for given, own in zip(listed, spans, strict=True) if own]
    labels = None if gold is None else [[span[:2] for span in cluster] for cluster in checked_clusters(text, gold)]
    document = Document(id=title, text=text, clusters=labels)
    index = {number: at for at, number in enumerate(number for number, own in enumerate(spans) if own)}
    result: Any = {"clusters": found} | {
        key: _pointing(text, clusters, key, index) for key in ("dropped", "quotations")
    }
    return html.View(html.page_start(title) + html.section(document, result))
