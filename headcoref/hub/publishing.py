"""Write a checkpoint's model card, and upload a checkpoint to the Hub."""

import html
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from headcoref_core.text.languages import LANGUAGES

from .configuration_headcoref import TASK, HeadCorefConfig

CARD_FILE = "README.md"
_EXAMPLES = {
    "ko": "세종은 훈민정음을 만들었다. 그는 조선의 임금이다.",
    "ja": "琵琶湖は滋賀県にある湖である。琵琶湖の水は京都へ流れる。",
    "en": "Marian opened the letter from her brother. She read it twice.",
}


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(row: Sequence[Any]) -> str:
        return "| " + " | ".join(" ".join(html.escape(str(cell)).split()).replace("|", "&#124;") for cell in row) + " |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def model_card(config: HeadCorefConfig, name: str = "this-folder", tags: Sequence[str] = ()) -> str:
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
        f"A headcoref model: a {encoder.num_hidden_layers}-layer {encoder.model_type} encoder of width "
        f"{encoder.hidden_size}, {config.summary()}. "
        f"Its schemes are {', '.join(config.schemes)}; the first is the default.",
        f"It needs {', '.join(config.required_packages())}.",
        "```python\n"
        + "import headcoref\n" * ("headcoref" in config.required_packages())
        + f"from transformers import pipeline\n\n"
        f'coref = pipeline("{TASK}", model={json.dumps(name)}, trust_remote_code=True)\n'
        f'coref("{_EXAMPLES[config.language]}")\n```',
    ]
    if corpora := origin.get("corpora"):
        rows = ([corpus["file"], corpus["scheme"], corpus["documents"], corpus["words"]] for corpus in corpora)
        parts += ["## Training data", _table(["File", "Scheme", "Documents", "Words"], rows)]
    if credit := origin.get("credit"):
        parts += ["## Credit", credit.strip()]
    if scores := origin.get("dev"):
        note = "Head-based CoNLL F1 without singletons. These sets also chose the epoch and the thresholds."
        parts += ["## Dev scores", note, _table(["File", "CoNLL F1"], ([n, f"{f1:.1f}"] for n, f1 in scores.items()))]
    parts += ["## Limits", "Dropped subjects are not restored, and only one mention can have a given noun as its head."]
    return "\n\n".join(parts) + "\n"


def write_card(folder: str | os.PathLike[str], config: HeadCorefConfig) -> None:
    """A card that is already there may have been edited, so it stays."""
    if not (path := Path(folder, CARD_FILE)).exists():
        path.write_text(model_card(config), "utf-8")


def upload(
    save: Callable[[str], None],
    config: HeadCorefConfig,
    repo_id: str,
    *,
    private: bool | None = None,
    token: bool | str | None = None,
    tags: Sequence[str] | None = None,
    **commit: Any,
) -> str:
    """Upload what `save` writes, in one commit. `commit` takes the options of `HfApi.upload_folder`."""
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if commit.get("revision") and not commit["revision"].startswith("refs/pr"):
        api.create_branch(repo_id, branch=commit["revision"], exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        save(folder)
        Path(folder, CARD_FILE).write_text(model_card(config, repo_id, tags or ()), "utf-8")
        return api.upload_folder(repo_id=repo_id, folder_path=folder, **commit)
