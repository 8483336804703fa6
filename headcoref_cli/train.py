"""`headcoref train`."""

from . import options


def train(recipe: options.File, overrides: options.Overrides = None) -> None:
    """Train a model from a recipe. Run it again to resume."""
    from headcoref.training import run
    from headcoref.training.recipe import read_recipe

    run.train(read_recipe(recipe, overrides or []))
