"""Time against the number of messages in one chat, written as KakaoTalk for Windows exports it."""

import argparse
import time
from itertools import cycle, islice

import headcoref_core
from headcoref_core.corpora import read_documents
from headcoref_core.memory import peak_memory
from headcoref_core.text.turns import find_turns

# The last one takes the way of names that are not plain words.
SPEAKERS = ("김서하", "도윤", "박 과장", "엄마", "별♥")
MESSAGES_A_DAY = 200


def export(messages: list[str], count: int) -> str:
    lines = ["모임 님과 카카오톡 대화", "저장한 날짜 : 2026-03-05 10:00:00", ""]
    for number, (speaker, message) in enumerate(islice(zip(cycle(SPEAKERS), cycle(messages)), count)):
        if number % MESSAGES_A_DAY == 0:
            lines.append(f"{'-' * 15} 2026년 3월 4일 수요일 {'-' * 15}")
        lines.append(f"[{speaker}] [오후 1:{number % 60:02}] {message}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="the turns of its documents are the messages, over and over")
    parser.add_argument("--messages", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--model")
    arguments = parser.parse_args()
    texts = [document.text for document in read_documents(arguments.corpus)]
    messages = [text[turn.body : turn.end].strip() for text in texts for turn in find_turns(text)]
    if not messages:
        parser.error(f"{arguments.corpus} has no turns")
    coref = headcoref_core.load(arguments.model, device="cpu")
    coref(export(messages, 100))
    for count in sorted(arguments.messages):
        text, started = export(messages, count), time.perf_counter()
        coref(text)
        spent, memory = time.perf_counter() - started, peak_memory() or float("nan")
        print(
            f"{count:7} messages {spent:7.1f} s {1000 * spent / count:6.2f} ms a message {memory:5.2f} GB", flush=True
        )


if __name__ == "__main__":
    main()
