"""The commands. They import `headcoref` only when they run, since that takes seconds and `--help` should not."""
