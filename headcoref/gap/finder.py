"""Find the names that a pronoun may mean, with spaCy."""

import importlib.util
import re
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from headcoref_core.errors import InputError

from .passages import Excerpt, Extent

SPACY_MODEL = "en_core_web_md"
_NOT_NAMES = {"DATE", "TIME", "CARDINAL", "ORDINAL", "MONEY", "PERCENT", "QUANTITY"}
# GAP has an asterisk for each letter outside ASCII.
_WITHIN_A_NAME = re.compile(r"[-*]|[ \xa0]*(?:\r?\n)?[ \xa0]*")


def _is_in_name(word: Any) -> bool:
    if word.pos_ == "PRON" or word.ent_type_ in _NOT_NAMES or not any(map(str.isalpha, word.text)):
        return False
    if not word.pos_:
        return word.text[0].isupper() and (not word.is_stop or word.text in ("May", "Will"))
    return word.pos_ == "PROPN" or (word.ent_type_ == "PERSON" and word.pos_ != "PART")


def _runs(document: Any) -> list[Extent]:
    text, runs, previous = document.text, list[Extent](), None
    for word in filter(_is_in_name, document):
        starts_another = previous is None or (word.ent_iob_ == "B" and word.ent_type_ == previous.ent_type_)
        goes_on = not starts_another and _WITHIN_A_NAME.fullmatch(text, runs[-1].end, word.idx)
        runs.append(Extent(runs.pop().start if goes_on else word.idx, word.idx + len(word)))
        previous = word
    return runs


class Finder:
    """A name is a run of proper nouns and of words in a person's name. spaCy's entities alone miss many more."""

    def __init__(self, model_name: str) -> None:
        self.model_name, self._parsed = model_name, dict[str, Any]()

    @cached_property
    def _missing(self) -> str:
        return f"spaCy's {self.model_name} is not installed. Run: python -m spacy download {self.model_name}"

    @cached_property
    def _model(self) -> Any:
        if importlib.util.find_spec("spacy") is None:
            raise ImportError("This needs the gap extra. Run: pip install spacy")
        import spacy

        if self.model_name == SPACY_MODEL and not spacy.util.is_package(SPACY_MODEL):
            return None
        try:
            return spacy.load(self.model_name, exclude=["lemmatizer"])
        except OSError as error:
            raise InputError(f"{self.model_name}: cannot load this spaCy model: {error}") from None

    @cached_property
    def _model_or_tokenizer(self) -> Any:
        if self._model is not None:
            return self._model
        import spacy

        warnings.warn(f"any run of capitalised words counts as a name, because {self._missing}", stacklevel=2)
        return spacy.blank("en")

    def full_model(self) -> Any:
        """For those who need a parse and word vectors."""
        if self._model is None:
            raise InputError(self._missing)
        return self._model

    def parse(self, passages: Sequence[Excerpt]) -> list[Any]:
        """Only the latest call's parses are remembered."""
        texts = [passage.plain_text for passage in passages]
        parsed = {text: self._parsed.get(text) for text in texts}
        if new := [text for text, document in parsed.items() if document is None]:
            parsed.update(zip(new, self._model_or_tokenizer.pipe(new, batch_size=64), strict=True))
        self._parsed = parsed or self._parsed
        return [parsed[text] for text in texts]

    def candidates(self, passages: Sequence[Excerpt]) -> list[list[Extent]]:
        """A passage's given names, or else those that are found in it."""
        documents = iter(self.parse([passage for passage in passages if not passage.names]))
        return [
            list(passage.names) or [name for name in _runs(next(documents)) if not name.overlaps(passage.pronoun)]
            for passage in passages
        ]
