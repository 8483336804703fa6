"""Resolves each line of texts that `speed.py` sends, with the checkout that PYTHONPATH names."""

import json
import sys

import headcoref


def main() -> None:
    coref = headcoref.load(sys.argv[1], backend="onnx", device="cpu")
    for line in sys.stdin:
        print(len(coref(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
