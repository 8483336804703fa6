"""A document as ETRI's analyser would write it, with the irregularities of real files."""


def sentence(identifier, text, first_byte, analysis, labels, entities=()):
    """`analysis` is form/TAG/character offset. Byte positions run on from `first_byte`."""
    rows = [item.split("/") for item in analysis.split()]
    lead = len(text) - len(text.lstrip())
    return {
        "id": identifier,
        "text": text,
        "morp": [
            {"id": float(n), "lemma": form, "type": tag, "position": first_byte + len(text[lead : int(at)].encode())}
            for n, (form, tag, at) in enumerate(rows)
        ],
        "NE ": [{"id": 0, "type": kind, "begin": begin, "end": end} for kind, begin, end in entities],
        "dependency": [{"id": n, "head": head, "label": label} for n, (label, head) in enumerate(labels)],
    }


def mention(sentence_id, first, last, text):
    return {"sent_id": sentence_id, "start_eid": first, "end_eid": last, "text": text}


def etri_document():
    first = sentence(
        3, "김민준 대표가 A사를 세웠다.", 40,
        "김민준/NNP/0 대표/NNG/4 가/JKS/6 A/SL/8 사/NNG/9 를/JKO/10 세우/VV/12 었/EP/13 다/EF/14 ./SF/15",
        [("NP", 1), ("NP_SBJ", 3), ("NP_OBJ", 3), ("VP", -1)], [("PS_NAME", 0, 0), ("OGG_ECONOMY", 3, 4)],
    )  # fmt: skip
    second = sentence(
        7, "  그는 이 회사를 사랑했다.", 95,
        "그/NP/2 는/JX/3 이/MM/5 회사/NNG/7 를/JKO/9 사랑/NNG/11 하/XSV/13 었/EP/13 다/EF/14 ./SF/15",
        [("NP_SBJ", 3), ("DP", 2)],
    )  # fmt: skip
    chains = [
        [mention(7, 1, 2, "이 회사"), mention(3, 2, 2, "A 회사")],
        [mention(7.0, 0.0, 0.0, "그"), mention(3, 0, 1, "김민준대표")],
    ]
    return {"doc_id": "quiz-1", "sentence": [first, second], "entity": [{"mention": chain} for chain in chains]}
