"""`headcoref unpack`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

# setup.py puts the same folders into the wheel.
FOLDERS = ("recipes", "evaluate_metric", "datasets_etri", "examples")


def unpack(folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to put them.")] = Path()) -> None:
    """Copy out the recipes, the evaluate metric, the ETRI loading script and the examples."""
    shipped = Path(__file__).with_name("shipped")
    source = shipped if shipped.is_dir() else Path(__file__).parent.parent
    for name in FOLDERS:
        if (folder / name).exists():
            raise typer.TyperException(f"{folder / name}: this exists already, so nothing was copied")
    for name in FOLDERS:
        typer.echo(shutil.copytree(source / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")))
