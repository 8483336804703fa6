"""Resolve a conversation that comes as turns, and answer in each turn's own offsets."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from .clusters.options import Options
from .clusters.results import Result
from .runtime.resolver import Resolver
from .text.edits import apply_edits
from .text.messages import Message, Transcript, checked_messages, transcribe


def _in_turns(items: Iterable[Any], transcript: Transcript, starts: list[int]) -> list[dict[str, Any]]:
    """The items that lie in a message, which leaves out the speakers' names before them."""
    placed = []
    for item in items:
        turn = bisect_right(starts, item["start"]) - 1
        if turn >= 0 and item["end"] <= transcript.spans[turn][1]:
            offsets = {key: item[key] - starts[turn] for key in ("start", "end")}
            placed.append({"turn": turn, **item, **offsets})
    return placed


def by_turn(result: Result, messages: list[Message], transcript: Transcript) -> dict[str, Any]:
    """The transcript's result, told in terms of the messages."""
    found: dict[str, Any] = dict(result)
    starts = [start for start, _ in transcript.spans]
    parts: dict[str, Any] = {
        key: _in_turns(found[key], transcript, starts) for key in ("dropped", "quotations", "edits") if key in found
    }
    pointing = [*parts.get("dropped", ()), *parts.get("quotations", ())]
    pointed_to = {item["cluster"] for item in pointing}
    clusters: list[dict[str, Any]] = []
    index: dict[int | None, int | None] = {None: None}
    for number, cluster in enumerate(result["clusters"]):
        if (mentions := _in_turns(cluster["mentions"], transcript, starts)) or number in pointed_to:
            index[number] = len(clusters)
            name = transcript.speakers.get(cluster["name"], cluster["name"])
            clusters.append({**cluster, "name": name, "mentions": mentions})
    for item in pointing:
        item["cluster"] = index[item["cluster"]]
    turns = [{"speaker": message.speaker, "text": message.text} for message in messages]
    if "edits" in parts:
        edits: list[list[Any]] = [[] for _ in messages]
        for edit in parts["edits"]:
            edits[edit["turn"]].append(edit)
        for turn, message, own in zip(turns, messages, edits, strict=True):
            turn["rewritten"] = apply_edits(message.text, own)
    return {"turns": turns, "clusters": clusters, **parts}


def resolve_conversation(resolver: Resolver, turns: Any, options: Options) -> dict[str, Any]:
    """Each turn is (speaker, text), or has `speaker` and `text`, or `role` and `content`."""
    messages = checked_messages(turns)
    if not resolver.config.use_discourse:
        raise ValueError("A conversation needs a model trained with use_discourse, and this one was not.")
    transcript = transcribe(messages)
    return by_turn(resolver([transcript.passage], options)[0], messages, transcript)
