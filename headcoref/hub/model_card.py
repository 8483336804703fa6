"""A checkpoint's model card, which is written again until someone edits it."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import transformers

from headcoref_core.atomic import replacing
from headcoref_core.settings import TASK
from headcoref_core.text.languages import KOREAN, LANGUAGES

from .configuration_headcoref import HeadCorefConfig

CARD_FILE = "README.md"
FOLDER_NAME = "this-folder"
EXAMPLES = {
    "ko": "세종은 훈민정음을 만들었다. 그는 조선의 임금이다.",
    "ja": "琵琶湖は滋賀県にある湖である。琵琶湖の水は京都へ流れる。",
    "en": "Marian opened the letter from her brother. She read it twice.",
}
_STAMP = re.compile(r"\n<!-- headcoref: (generated|copied) ([0-9a-f]{8}) -->\n")


def stamped(card: str, origin: str) -> str:
    """With a checksum, by which a later save or push can tell that nobody has edited it."""
    card = _STAMP.sub("", card)
    return f"{card}\n<!-- headcoref: {origin} {zlib.crc32(card.encode()):08x} -->\n"


def origin_of(card: str) -> str:
    """How it came to be: "generated", "copied" to the Hub from a folder, or "edited"."""
    return next((origin for origin in ("generated", "copied") if stamped(card, origin) == card), "edited")


def _plain(value: Any) -> str:
    """As text that Markdown and HTML leave alone."""
    return re.sub(r"[&<>|`*_\[\]\\~$]", lambda mark: f"&#{ord(mark[0])};", " ".join(str(value).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = ("| " + " | ".join(map(_plain, row)) + " |" for row in [header, ["---"] * len(header), *rows])
    return "\n".join(dict.fromkeys(lines))


def _limits(config: HeadCorefConfig) -> Iterator[str]:
    yield f"It reads {LANGUAGES[config.language].name} only, and does worse on text unlike its training data."
    if config.use_start_pointer:
        yield f"A mention starts within {config.max_mention_length} morphemes of its head."
    else:
        yield "A mention is its head alone."
    yield "Only one mention can have a given noun as its head."
    if config.use_dropped:
        yield "Dropped subjects and owners are found, but not dropped objects."
    elif config.language != "en":
        yield "Dropped subjects are not restored."
    if not config.use_speakers:
        yield "The speakers of quotations are not found."
    if not config.use_types:
        yield "Entities have no types."
    if config.language != KOREAN:
        yield "It does not rewrite text."
    if uncalibrated := [
        scheme for scheme in config.schemes if not config.choosers and scheme not in config.calibrations
    ]:
        yield f"Scores are not calibrated for: {_plain(', '.join(uncalibrated))}."


def model_card(config: HeadCorefConfig, name: str = FOLDER_NAME, tags: Sequence[str] = ()) -> str:
    """All that the config knows of where the model came from."""
    origin, encoder = config.provenance, config.encoder_config
    metadata = {
        "language": [config.language],
        "library_name": "transformers",
        "license": origin.get("license"),
        "tags": ["coreference-resolution", "headcoref", *tags],
    }
    parts = [
        "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in metadata.items() if value) + "---",
        f"# {LANGUAGES[config.language].name} coreference resolution",
        f"A headcoref model: a {encoder.num_hidden_layers}-layer {_plain(encoder.model_type)} encoder of width "
        f"{encoder.hidden_size}, {config.summary()}. "
        f"Its schemes are {_plain(', '.join(config.schemes))}; the first is the default.",
        f"It needs {', '.join(config.required_packages())}. It was saved by transformers {transformers.__version__}.",
        "```python\n"
        + "import headcoref\n" * ("headcoref" in config.required_packages())
        + f"from transformers import pipeline\n\n"
        f'coref = pipeline("{TASK}", model={json.dumps(name)}, trust_remote_code=True)\n'
        f'coref("{EXAMPLES[config.language]}")\n```',
    ]
    if corpora := origin.get("corpora"):
        rows = ([corpus["file"], corpus["scheme"], corpus["documents"], corpus["words"]] for corpus in corpora)
        parts += ["## Training data", _table(["File", "Scheme", "Documents", "Words"], rows)]
    if credit := origin.get("credit"):
        parts += ["## Credit", "\n\n".join(dict.fromkeys(map(str.strip, credit.strip().split("\n\n"))))]
    if scores := origin.get("dev"):
        note = "Head-based CoNLL F1 without singletons. These sets also chose the epoch and the thresholds."
        parts += ["## Dev scores", note, _table(["File", "CoNLL F1"], ([n, f"{f1:.1f}"] for n, f1 in scores.items()))]
    parts += ["## Limits", "\n".join(f"- {limit}" for limit in _limits(config))]
    return stamped("\n\n".join(parts) + "\n", "generated")


def edited_card(folder: str | os.PathLike[str]) -> str | None:
    path = Path(folder, CARD_FILE)
    card = path.read_text("utf-8", "replace") if path.is_file() else ""
    return card if card and origin_of(card) != "generated" else None


def write_card(folder: str | os.PathLike[str], config: HeadCorefConfig) -> None:
    if edited_card(folder) is None:
        with replacing(Path(folder, CARD_FILE)) as temporary:  # Half a card would pass for an edited one.
            temporary.write_text(model_card(config), "utf-8")
