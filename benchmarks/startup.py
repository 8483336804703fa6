"""Time and memory of a second start of `headcoref resolve` on one sentence, against Kiwi with its defaults."""

import argparse
import os
import subprocess
import sys
import time
from statistics import median

SENTENCE = "그는 조선의 임금이다."
# Kiwi loads its model on first use.
KIWI = ["-c", "import sys, kiwipiepy; kiwipiepy.Kiwi().tokenize(sys.stdin.read())"]


def measure(arguments: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin is not None
        process.stdin.write(SENTENCE.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed; its error is above.")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    commands = {"headcoref resolve": ["-m", "headcoref_cli", "resolve", "-", "--model", arguments.model], "Kiwi": KIWI}
    _, *rounds = ([measure(command) for command in commands.values()] for _ in range(1 + arguments.rounds))
    typical = [[median(values) for values in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    for name, (seconds, memory) in zip(commands, typical, strict=True):
        print(f"{name}: {seconds:.1f} s, {memory:.0f} MB")
    print(f"Ratio of times: {typical[0][0] / typical[1][0]:.2f}")


if __name__ == "__main__":
    main()
