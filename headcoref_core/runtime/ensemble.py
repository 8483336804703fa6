"""Several models as one (section 3.3 of the paper)."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from statistics import fmean

import numpy as np

from ..blocks.inputs import MASKED, BlockScores
from ..blocks.layout import LAYOUT_SETTINGS, Layout
from ..clusters.decoding import Pointers
from ..settings import Settings
from .scorer import Scorer
from .second_opinions import with_second_opinions

COMBINATIONS = ("average", "maximum")


def check_same_layout(configs: Sequence[Settings]) -> None:
    """Models can be mixed, whatever their encoders, if they see the same blocks and candidates."""
    for setting in LAYOUT_SETTINGS:
        if len(values := {getattr(config, setting) for config in configs}) > 1:
            raise ValueError(f"These models cannot be mixed: their {setting} differs ({sorted(values)}).")


def _combine(log_probabilities: Sequence[np.ndarray], how: str) -> np.ndarray:
    probabilities = np.exp(log_probabilities)
    joined = probabilities.sum(0) if how == "average" else probabilities.max(0)
    with np.errstate(divide="ignore"):
        return np.log(joined / joined.sum(-1, keepdims=True)).clip(min=MASKED)


def combine(members: Sequence[BlockScores], how: str) -> BlockScores:
    ends = [member.ends for member in members if member.ends is not None]
    starts, links = _combine([m.starts for m in members], how), _combine([m.links for m in members], how)
    traits = [np.exp(member.traits) for member in members if member.traits is not None]
    mean_traits = np.log(np.mean(traits, 0).clip(min=1e-12)) if traits else None
    return BlockScores(starts, links, _combine(ends, how) if ends else None, mean_traits)


class Ensemble(Scorer):
    def __init__(self, members: Sequence[Scorer], how: str = "average") -> None:
        if how not in COMBINATIONS:
            raise ValueError(f"Unknown combination {how!r}. Choose from: {', '.join(COMBINATIONS)}.")
        has_discourse = any(member.config.use_discourse for member in members)
        self.members = [member for member in members if member.config.use_discourse == has_discourse]
        self.others, self.how = [member for member in members if member not in self.members], how
        configs = [member.config for member in self.members]
        check_same_layout(configs)
        if len({member.config.language for member in members}) > 1:
            raise ValueError("These models cannot be mixed: their language differs.")
        self.config = copy.deepcopy(configs[0])
        self.config.schemes = [name for name in self.config.schemes if all(name in m.config.schemes for m in members)]
        if not self.config.schemes:
            raise ValueError("These models cannot be mixed: they have no scheme in common.")
        self.config.use_types = all(c.use_types for c in configs)
        self.config.choosers = [chooser for c in configs for chooser in c.choosers]
        self.config.thresholds = {
            name: fmean(c.default_threshold(name) for c in configs) for name in self.config.schemes
        }
        self.config.calibrations = {
            name: {key: fmean(c.calibrations[name][key] for c in configs) for key in own}
            for name, own in self.config.calibrations.items()
            if all(name in c.calibrations for c in configs)
        }

    def fingerprint(self) -> str:
        return " ".join([self.how, *(member.fingerprint() for member in self.members + self.others)])

    def score(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[BlockScores]:
        scheme = self.config.schemes[self.config.scheme_index(scheme)]
        copies = zip(self.members, tee(layouts, len(self.members)), strict=True)
        for scores in zip(*(member.score(own, scheme) for member, own in copies), strict=True):
            yield combine(scores, self.how)

    def point(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[Pointers]:
        scheme, share = self.config.schemes[self.config.scheme_index(scheme)], 1 / len(self.members + self.others)
        layouts, to_point = tee(layouts)
        for layout, pointers in zip(layouts, super().point(to_point, scheme), strict=True):
            yield with_second_opinions(layout, pointers, self.others, scheme, share) if self.others else pointers
