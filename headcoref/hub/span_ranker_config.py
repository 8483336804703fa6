"""The span ranker's settings. Its defaults are BERT-coref's."""

from .configuration_headcoref import HeadCorefConfig


class SpanRankerConfig(HeadCorefConfig):
    """The input's settings are the pointer model's. `docs/comparisons.md` explains each."""

    model_type = "headcoref-span-ranker"
    code_travels = False

    use_context_rnn: bool = False
    use_coarse_to_fine: bool = True
    refinements: int = 1
    span_ratio: float = 0.2
    max_antecedents: int = 50
    scorer_size: int = 150

    def summary(self) -> str:
        return "and a ranker of spans (Lee et al. 2017 and 2018; Joshi et al. 2019)"

    def required_packages(self) -> tuple[str, ...]:
        return ("headcoref", *super().required_packages())
