"""`headcoref export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="A new or empty folder.")],
    model: Annotated[
        str | None, typer.Option(help="A checkpoint folder or Hub id. Default: the bundled model.")
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="FOLDER is a checkpoint: only give it its graphs, without weights.")
    ] = False,
) -> None:
    """Write a checkpoint with its ready ONNX graphs, which then starts without building or writing anything."""
    if in_place and model is not None:
        raise typer.TyperException("--in-place takes no --model: FOLDER is the model")
    if not in_place and folder.exists() and any(folder.iterdir()):
        raise typer.TyperException(f"{folder}: this folder is not empty")
    import headcoref
    from headcoref.hub.graphs import write_blueprint, write_ready_graphs
    from headcoref.loading import no_progress_bars

    coref = headcoref.load(folder if in_place else model, backend="onnx", device="cpu")
    if in_place:
        write_blueprint(coref.model, folder)
        return
    with no_progress_bars():
        coref.save_pretrained(folder)
    write_ready_graphs(coref.model, folder)
