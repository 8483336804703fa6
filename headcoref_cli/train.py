"""`headcoref train`, `headcoref ablate` and `headcoref push`."""

from typing import Annotated

import typer

from . import options


def train(recipe: options.File, overrides: options.Overrides = None, seeds: options.Seeds = None) -> None:
    """Train a model from a recipe. Run it again to resume. With --seed N, the model goes to OUTPUT/seed-N."""
    from headcoref.training import run
    from headcoref.training.recipe_file import check_seeds, read_recipe

    check_seeds(seeds or [], "--seed")
    whole = read_recipe(recipe, overrides or [])
    for single in [whole.with_seed(seed) for seed in seeds or []] or [whole]:
        run.train(single)


def ablate(
    recipe: options.File,
    only: Annotated[
        list[str] | None, typer.Option(help="An ablation's name; repeat it for more. Default: all.")
    ] = None,
    overrides: options.Overrides = None,
    seeds: options.Seeds = None,
) -> None:
    """Train a recipe and each of its ablations, over seeds, and print the table of dev scores."""
    from accelerate import PartialState

    from headcoref.training.ablations import run_ablations
    from headcoref.training.recipe_file import check_seeds
    from headcoref_core.views.tables import table

    check_seeds(seeds or [], "--seed")
    rows = run_ablations(recipe, overrides or [], only or [], seeds or [])
    PartialState().print(table(list(rows[0]), map(dict.values, rows)))


def push(
    model: Annotated[str, typer.Argument(help="A checkpoint folder.")],
    repo_id: Annotated[str, typer.Argument(help="The Hub repository, as user/name.")],
    private: Annotated[bool, typer.Option("--private", help="Create the repository as private.")] = False,
) -> None:
    """Upload a checkpoint, its code and a model card to the Hugging Face Hub."""
    import headcoref

    print(headcoref.load(model, backend="torch", device="cpu").push_to_hub(repo_id, private=private or None))
