"""Write a checkpoint's code as one flat folder, since transformers cannot load sub-packages as remote code."""

import importlib.util
import os
import re
import sys
from pathlib import Path

AUTO_MAP = {"AutoConfig": "configuration_headcoref.HeadCorefConfig", "AutoModel": "modeling_headcoref.HeadCorefModel"}
_OWN_IMPORT = re.compile(r"^([ \t]*from )((?:\.|headcoref_core\.)[\w.]+)(?= import )", re.MULTILINE)


def flat_sources() -> dict[str, str]:
    """Each file that the entry files lead to, with its imports turned into those of siblings."""
    sources: dict[str, str] = {}
    pending = [f"{__package__}.{entry.split('.')[0]}" for entry in AUTO_MAP.values()]
    while pending:
        package, _, name = pending.pop().rpartition(".")
        if f"{name}.py" not in sources:
            folder = sys.modules.get(package) or importlib.import_module(package)
            source = Path(folder.__path__[0], f"{name}.py").read_text("utf-8")
            pending += [importlib.util.resolve_name(module, package) for _, module in _OWN_IMPORT.findall(source)]
            sources[f"{name}.py"] = _OWN_IMPORT.sub(lambda line: f"{line[1]}.{line[2].rpartition('.')[2]}", source)
    return sources


def write_code(folder: str | os.PathLike[str]) -> None:
    for name, source in flat_sources().items():
        Path(folder, name).write_text(source, "utf-8")
