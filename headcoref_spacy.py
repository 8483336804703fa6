"""Registers `nlp.add_pipe("headcoref")`. spaCy imports this for every pipeline, so it imports nothing slow."""

from typing import Any

from spacy.language import Language


@Language.factory("headcoref", default_config={"prefix": "coref_clusters", "options": {}}, assigns=["doc.spans"])
def make_component(nlp: Language, name: str, prefix: str, options: dict[str, Any]) -> Any:
    from headcoref_core.integrations.spacy_component import CorefComponent

    return CorefComponent(prefix, options)
