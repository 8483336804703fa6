"""A LangChain document transformer."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from ..light import load
from .search import chunks_for_search, metadata_of

try:
    from langchain_core.documents import BaseDocumentTransformer, Document
except ImportError as error:
    raise ImportError("This needs LangChain. Run: pip install 'headcoref[langchain]'") from error


class CorefTransformer(BaseDocumentTransformer):
    """Whole documents in, chunks that stand alone out. It takes the splitter's place, since it must see the whole text.

    `splitter` is anything with `split_text`. `coref` is a loaded model, and `options` are those of its `chunks`.
    """

    def __init__(self, splitter: Any = None, coref: Any = None, **options: Any) -> None:
        if splitter is not None and not hasattr(splitter, "split_text"):
            raise TypeError(f"splitter must have split_text, and {type(splitter).__name__} does not.")
        self.splitter, self.coref, self.options = splitter, coref or load(), options

    def _pieces(self, text: str) -> list[Document]:
        """Some splitters give strings, and those that read headings give documents."""
        return [own if isinstance(own, Document) else Document(own) for own in self.splitter.split_text(text)]

    def transform_documents(self, documents: Sequence[Document], **options: Any) -> list[Document]:
        documents = list(documents)
        texts = [document.page_content for document in documents]
        pieces = None if self.splitter is None else list(map(self._pieces, texts))
        parts = None if pieces is None else [[piece.page_content for piece in own] for own in pieces]
        found = chunks_for_search(self.coref, texts, parts, self.options | options)
        return [
            Document(
                chunk["indexed"],
                metadata=metadata_of(chunk)
                | deepcopy(document.metadata)
                | (pieces[number][at].metadata if pieces else {}),
            )
            for number, (document, chunks) in enumerate(zip(documents, found, strict=True))
            for at, chunk in enumerate(chunks)
        ]
