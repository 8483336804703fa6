"""Coloured text for a terminal."""

import re

from rich.text import Text

from ..clusters.results import Result

COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
# What a terminal would obey or cannot print: controls other than line feed and tab, direction overrides, surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _colour(number: int) -> str:
    return COLOURS[(number - 1) % len(COLOURS)]


def render(title: str, text: str, result: Result) -> Text:
    """The text with each mention as `[mention]n`, then the clusters. The numbers carry what the colours do."""
    edges = []
    for number, cluster in enumerate(result["clusters"], 1):
        for mention in cluster["mentions"]:
            start, end = mention["start"], mention["end"]
            edges += [(start, True, -end, number), (end, False, -start, number)]
    view = Text.assemble((one_line(title), "bold underline"), "\n")
    inside: list[int] = []
    done = 0
    for position, opens, _, number in sorted(edges):
        view.append(printable(text[done:position]), _colour(inside[-1]) if inside else None)
        view.append("[" if opens else f"]{number}", f"dim {_colour(number)}")
        (inside.append if opens else inside.remove)(number)
        done = position
    view.append(printable(text[done:]).rstrip() + "\n\n")
    for number, cluster in enumerate(result["clusters"], 1):
        forms = dict.fromkeys(one_line(mention["text"]) for mention in cluster["mentions"])
        view.append(f"{number} {one_line(cluster['name'])}", f"bold {_colour(number)}")
        view.append(f" ({len(cluster['mentions'])}): {', '.join(forms)}\n")
    return view if result["clusters"] else view.append("No clusters.\n", "dim")
