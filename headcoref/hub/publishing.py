"""Upload a checkpoint to the Hub."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, ModelCard
from huggingface_hub.errors import RemoteEntryNotFoundError

from .configuration_headcoref import HeadCorefConfig
from .model_card import CARD_FILE, FOLDER_NAME, model_card, origin_of, stamped

PUSH_OPTIONS = ("repo_id", "private", "token", "tags", "revision", "create_pr", "commit_message", "commit_description")


def check_token() -> None:
    """Raises `OSError` if a push would be refused for its token."""
    if HfApi().whoami().get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise OSError("this token can only read")


def _card_on_hub(api: HfApi, repo_id: str, revision: str | None) -> str | None:
    try:
        return Path(api.hf_hub_download(repo_id, CARD_FILE, revision=revision)).read_text("utf-8", "replace")
    except RemoteEntryNotFoundError:
        return None


def _with_tags(card: str, tags: Sequence[str]) -> str:
    if not tags:
        return card
    parsed = ModelCard(card)
    parsed.data["tags"] = list(dict.fromkeys([*(parsed.data.get("tags") or []), *tags]))
    return parsed.content


def _choose_card(
    on_hub: str | None, in_folder: str | None, config: HeadCorefConfig, repo_id: str, tags: Sequence[str]
) -> str:
    """Edits that exist only on the Hub come first, then those in the folder."""
    origin = origin_of(on_hub) if on_hub else "generated"
    if in_folder is not None and origin != "edited":
        return stamped(_with_tags(in_folder.replace(f'"{FOLDER_NAME}"', f'"{repo_id}"'), tags), "copied")
    if on_hub is None or origin == "generated":
        return model_card(config, repo_id, tags)
    if in_folder is not None:
        warnings.warn(f"The card of {repo_id} was edited on the Hub, so the folder's is not uploaded.", stacklevel=4)
    return _with_tags(on_hub, tags)


def upload(
    save: Callable[[str], None],
    config: HeadCorefConfig,
    edited: str | None,
    repo_id: str,
    *,
    private: bool | None = None,
    token: bool | str | None = None,
    tags: Sequence[str] | None = None,
    **commit: Any,
) -> str:
    """Upload what `save` writes, in one commit. `commit` takes the options of `HfApi.upload_folder`."""
    api, revision = HfApi(token=token), commit.get("revision")
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    card = _choose_card(_card_on_hub(api, repo_id, revision), edited, config, repo_id, tags or ())
    with tempfile.TemporaryDirectory() as folder:
        save(folder)
        Path(folder, CARD_FILE).write_text(card, "utf-8")
        return api.upload_folder(repo_id=repo_id, folder_path=folder, **commit)
