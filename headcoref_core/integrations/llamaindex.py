"""A LlamaIndex transformation."""

from collections.abc import Sequence
from typing import Any

from pydantic import PrivateAttr, SerializeAsAny

from ..light import load
from .search import chunks_for_search, metadata_of

try:
    from llama_index.core.node_parser import NodeParser
    from llama_index.core.node_parser.node_utils import build_nodes_from_splits
    from llama_index.core.schema import BaseNode, MetadataMode, TransformComponent
except ImportError as error:
    raise ImportError("This needs LlamaIndex. Run: pip install 'headcoref[llamaindex]'") from error


def _text_of(node: BaseNode) -> str:
    return node.get_content(MetadataMode.NONE)


class CorefTransformation(TransformComponent):
    """Whole documents in, nodes that stand alone out. It takes the splitter's place, since it must see the whole text.

    `splitter` is a node parser. `coref` is a loaded model, and `options` are those of its `chunks`.
    """

    # A pipeline's cache tells transformations apart by their fields.
    splitter: SerializeAsAny[NodeParser] | None
    options: dict[str, Any]
    fingerprint: str
    _coref: Any = PrivateAttr()

    def __init__(self, splitter: NodeParser | None = None, coref: Any = None, **options: Any) -> None:
        coref = coref or load()
        super().__init__(splitter=splitter, options=options, fingerprint=str(coref.resolver.scorer.fingerprint()))
        self._coref = coref

    @classmethod
    def class_name(cls) -> str:
        return "CorefTransformation"

    def __call__(self, nodes: Sequence[BaseNode], **_: Any) -> list[BaseNode]:
        pieces = None if self.splitter is None else [self.splitter([document]) for document in nodes]
        parts = None if pieces is None else [list(map(_text_of, own)) for own in pieces]
        found = chunks_for_search(self._coref, list(map(_text_of, nodes)), parts, self.options)
        made: list[BaseNode] = []
        for number, (document, chunks) in enumerate(zip(nodes, found, strict=True)):
            own: Any = pieces[number] if pieces else build_nodes_from_splits([c["text"] for c in chunks], document)
            for node, chunk in zip(own, chunks, strict=True):
                kept = node.metadata if pieces else document.metadata
                added = {name: value for name, value in metadata_of(chunk).items() if name not in kept}
                node.set_content(chunk["indexed"])
                node.start_char_idx, node.end_char_idx, node.metadata = chunk["start"], chunk["end"], kept | added
                # The text holds all of this already.
                node.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, *added]
                node.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, *added]
                made.append(node)
        return made
