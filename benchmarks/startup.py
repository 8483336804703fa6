"""A second start of `headcoref resolve` on one sentence, against importing `pipeline` and loading Kiwi."""

import subprocess
import sys
import time
from statistics import median

ROUNDS = 5
COMMANDS = {
    "headcoref resolve": ["-m", "headcoref_cli", "resolve", "-"],
    # Kiwi loads its model on first use.
    "pipeline and Kiwi": ["-c", "from transformers import pipeline; import kiwipiepy; kiwipiepy.Kiwi().tokenize('가')"],
}


def seconds_for(arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], input="그는 조선의 임금이다.".encode(), capture_output=True, check=True
    )
    return time.perf_counter() - started


def main() -> None:
    rounds = [[seconds_for(command) for command in COMMANDS.values()] for _ in range(1 + ROUNDS)]
    ours, floor = map(median, zip(*rounds[1:], strict=True))
    for name, seconds in zip(COMMANDS, (ours, floor), strict=True):
        print(f"{name}: {seconds:.1f} s")
    print(f"Ratio: {ours / floor:.2f}")


if __name__ == "__main__":
    main()
