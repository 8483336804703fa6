"""Label inventories that Kiwi, ETRI and KLUE share. Checkpoints store positions in them: never reorder."""

from functools import lru_cache

TAGS = (
    "UN NNG NNP NNB NP NR VV VA VX VCP VCN MM MAG MAJ IC JKS JKC JKG JKO JKB JKV JKQ JX JC EP EF EC ETN ETM "
    "XPN XSN XSV XSA XR SF SP SS SE SO SW SL SH SN"
).split()
NOMINAL_TAGS = frozenset("NNG NNP NNB NP NR SL SH SN XSN".split())

# Position 0 of the next two means that the input gave no label.
DEPENDENCIES = [""] + [
    phrase + role
    for phrase in ["NP", "VP", "VNP", "AP", "DP", "IP", "X", "L", "R"]
    for role in ("", "_SBJ", "_OBJ", "_MOD", "_AJT", "_CMP", "_CNJ")
]
OUTSIDE = "O"
ENTITIES = ["", OUTSIDE, *"PS LC OG AF DT TI CV AM PT QT FD TR EV MT TM".split()]
TYPES = "man woman person group organisation place date event work thing".split()
PERSON_TYPES = frozenset(TYPES[:3])
ROLES = ["subject", "owner"]

_TAG_ALIASES = {"SSO": "SS", "SSC": "SS", "XSM": "XSA", "SB": "SN", "W_SERIAL": "SN", "W_MENTION": "NNP", "NF": "NNG"}


@lru_cache(maxsize=256)
def common_tag(tag: str) -> str:
    """The Sejong tag for one of Kiwi's, ETRI's or KLUE's."""
    tag = tag.upper().split("-")[0]
    tag = _TAG_ALIASES.get(tag, tag)
    if tag.startswith("MM"):
        return "MM"
    if tag.startswith("W_"):
        return "SW"
    return tag if tag in TAGS else "UN"


def dependency_index(label: str) -> int:
    """An unknown role falls back to the bare phrase type."""
    return next((DEPENDENCIES.index(known) for known in (label, label.split("_")[0]) if known in DEPENDENCIES), 0)


def entity_index(label: str) -> int:
    """Entities count by their coarse type: `LCP_COUNTRY` is `LC`."""
    return ENTITIES.index(label[:2] if label[:2] in ENTITIES else OUTSIDE)
