"""Head-based coreference scores, for `evaluate.load("evaluate_metric")`."""

from typing import Any

import datasets
import evaluate

from headcoref_core.scoring.lists import score_lists, with_words

INPUTS = """
Args:
    predictions, references: for each document, its clusters as lists of [start, end], or the pipeline's result.
    texts: the documents' texts. A mention then stands for the word that holds its last character.
        Without them it stands for its end, which suits token numbers.
    singletons: keep clusters of one mention.
Returns:
    precision, recall and f1, from 0 to 100, under muc, b_cubed, ceaf_e and mentions; and conll_f1.
"""


class HeadCoref(evaluate.Metric):
    def _info(self) -> Any:
        clusters = datasets.Sequence(datasets.Sequence(datasets.Sequence(datasets.Value("int64"))))
        return evaluate.MetricInfo(
            description="MUC, B³, CEAF-φ4 and their mean, with mentions matched by their heads.",
            citation="Pradhan et al. 2014. Scoring Coreference Partitions of Predicted Mentions.",
            inputs_description=INPUTS,
            features=datasets.Features({"predictions": clusters, "references": clusters}),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, texts: Any = None, **more: Any) -> None:
        """Add one document. `texts` is its text."""
        prediction, reference = more.pop("predictions", prediction), more.pop("references", reference)
        texts = more.pop("text", texts)
        texts = [texts] if isinstance(texts, str) else texts
        self.add_batch(predictions=[prediction], references=[reference], texts=texts, **more)

    def add_batch(self, *, predictions: Any = None, references: Any = None, texts: Any = None, **more: Any) -> None:
        """Add several documents."""
        # A column of texts would be required of every call, so each mention carries its word's number instead.
        super().add_batch(predictions=with_words(predictions, texts), references=with_words(references, texts), **more)

    def _compute(
        self, predictions: Any, references: Any, texts: Any = None, singletons: bool = False
    ) -> dict[str, Any]:
        return score_lists(references, predictions, texts, singletons)
