"""Write a checkpoint's code as one flat folder, since transformers cannot load sub-packages as remote code."""

import importlib.util
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

AUTO_MAP = {
    "AutoConfig": "configuration_headcoref.HeadCorefConfig",
    "AutoModel": "modeling_headcoref.HeadCorefModel",
    "AutoProcessor": "processing_headcoref.HeadCorefProcessor",
}
_OWN_IMPORT = re.compile(r"^([ \t]*from )((?:\.|headcoref_core\.)[\w.]+)(?= import )", re.MULTILINE)


def hub_options_in(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those arguments of `from_pretrained` that say where a checkpoint's files are."""
    names = ("revision", "token", "cache_dir", "local_files_only", "subfolder")
    return {name: kwargs[name] for name in names if kwargs.get(name) is not None}


def flat_sources(auto_class: str = "AutoModel") -> dict[str, str]:
    """Each file that a class's file leads to, with its imports turned into those of siblings."""
    sources: dict[str, str] = {}
    pending = [f"{__package__}.{AUTO_MAP[auto_class].split('.')[0]}"]
    while pending:
        package, _, name = pending.pop().rpartition(".")
        if f"{name}.py" not in sources:
            folder = sys.modules.get(package) or importlib.import_module(package)
            source = Path(folder.__path__[0], f"{name}.py").read_text("utf-8")
            pending += [importlib.util.resolve_name(module, package) for _, module in _OWN_IMPORT.findall(source)]
            sources[f"{name}.py"] = _OWN_IMPORT.sub(lambda line: f"{line[1]}.{line[2].rpartition('.')[2]}", source)
    return sources


def write_code(folder: str | os.PathLike[str], auto_class: str = "AutoModel") -> None:
    for name, source in flat_sources(auto_class).items():
        Path(folder, name).write_text(source, "utf-8")
