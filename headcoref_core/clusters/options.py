"""What a call may choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..text.names import NO_NAMES, Names

DEFAULT_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Options:
    """`docs/usage.md` explains each."""

    scheme: str | None = None
    threshold: float | None = None
    singletons: bool = False
    dropped: bool = False
    speakers: bool = False
    names: Names = NO_NAMES
    # Each known entity's name, and all the names that it goes by.
    known: Mapping[str, Names] = field(default_factory=dict)
    rewrite: bool = False
    expand: bool = False
    confidence: float = DEFAULT_CONFIDENCE

    def all_names(self) -> Names:
        return self.names.union(*self.known.values())
