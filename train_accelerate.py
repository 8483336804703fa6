"""`accelerate launch train_accelerate.py RECIPE.toml`, which does the same as `headcoref train RECIPE.toml`."""

import sys

from headcoref_cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
