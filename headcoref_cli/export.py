"""`headcoref export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="A new or empty folder.")],
    model: Annotated[
        str | None, typer.Option(help="A checkpoint folder or Hub id. Default: the bundled model.")
    ] = None,
) -> None:
    """Write a checkpoint with its ready ONNX graphs, which then starts without building or writing anything."""
    if folder.exists() and any(folder.iterdir()):
        raise typer.TyperException(f"{folder}: this folder is not empty")
    import headcoref
    from headcoref.loading import no_progress_bars
    from headcoref_core.runtime.onnx_cache import export_graphs

    coref = headcoref.load(model, backend="onnx", device="cpu")
    with no_progress_bars():
        coref.save_pretrained(folder)
    export_graphs(coref.model, folder)
    # safetensors keeps its files private, and a container seldom runs as the user who built it.
    for file in folder.glob("*.safetensors"):
        file.chmod((folder / "config.json").stat().st_mode)
