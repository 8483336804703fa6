"""Puts the folders that `headcoref unpack` copies out into the wheel. The metadata is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithFolders(build_py):
    def run(self) -> None:
        super().run()
        shipped = Path(self.build_lib, "headcoref_cli", "shipped")
        shutil.rmtree(shipped, ignore_errors=True)
        for name in ("recipes", "evaluate_metric", "datasets_etri", "examples"):
            shutil.copytree(name, shipped / name, ignore=shutil.ignore_patterns("__pycache__"))


setup(cmdclass={"build_py": BuildWithFolders})
