"""The text of an HTML page."""

import re
from html.parser import HTMLParser

_BLOCKS = set(
    "address article aside blockquote body button caption dd details div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table td th tr ul".split()
)
_NOT_READ = set("script style title template noscript svg select iframe nav rt rp".split())
# These have no end tag, or may leave it out, so that there is no telling where their `hidden` ends.
_UNCLOSED = set("area base br col embed hr img input link meta source track wbr p li td th tr dd dt option".split())
_SPACE = re.compile(r"[ \t\r\n\f]+")


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[list[str]] = [[]]
        self._skipping, self._depth, self._in_pre = "", 0, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._depth:
            self._depth += tag == self._skipping and tag not in ("rt", "rp")
        elif tag in _NOT_READ or ("hidden" in dict(attrs) and tag not in _UNCLOSED):
            self._skipping, self._depth = tag, 1
        elif tag == "br":
            self.blocks[-1].append("\n")
        elif tag in _BLOCKS:
            self.blocks.append([])
            self._in_pre |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._depth:
            self._depth -= tag == self._skipping or (tag == "ruby" and self._skipping in ("rt", "rp"))
        elif tag in _BLOCKS:
            self.blocks.append([])
            self._in_pre &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.blocks[-1].append(data if self._in_pre else _SPACE.sub(" ", data))


def page_text(markup: str) -> str:
    """An empty line parts the blocks. Nothing is put between inline tags, since a particle may follow a link."""
    parser = _TextParser()
    parser.feed(markup)
    parser.close()
    blocks = (re.sub(" ?\n ?", "\n", re.sub("  +", " ", "".join(block))).strip() for block in parser.blocks)
    return "\n\n".join(filter(None, blocks))
