from collections import Counter
from random import Random

from helpers import labelled, mention_texts

from headcoref.training.pieces import cut_up
from headcoref.training.variations import renamed, with_fewer_names, with_people_labelled
from headcoref_core.corpora import Document
from headcoref_core.text.annotation import Dropped, Spoken

MARKED = "[민준]1이 왔다.\n[민준]1은 앉았다.\n“[민준]1은 착해.” [서윤]2이 웃었다.\n문을 닫았다."


def story():
    record = labelled("a", MARKED)
    text = record["text"]
    return Document(
        id="a",
        text=text,
        clusters=[list(map(tuple, cluster)) for cluster in record["clusters"]],
        types=["man", "woman"],
        sentences=[(0, 7), (8, 16)],
        dropped=[Dropped(text.index("문을"), len(text), "subject", 1)],
        quotations=[Spoken(text.index("“"), text.index("”") + 1, 1)],
    )


class Drawing:
    def __init__(self, value):
        self.random = lambda: value


def said(document):
    return [(document.text[item.start : item.end], item.cluster) for item in (*document.dropped, *document.quotations)]


def test_a_repeated_name_becomes_a_pronoun_but_not_in_a_quotation():
    varied = with_fewer_names(story(), {"민준": "man"}, Drawing(0))
    assert varied.text.split("\n")[1] == "그는 앉았다."
    assert mention_texts(varied) == [["민준", "그", "민준"], ["서윤"]]
    assert said(varied) == said(story())


def test_a_repeated_name_is_dropped_and_labelled_so():
    varied = with_fewer_names(story(), {"민준": "man"}, Drawing(0.3))
    assert mention_texts(varied) == [["민준", "민준"], ["서윤"]]
    assert set(said(varied)) == {("앉았다.", 0), *said(story())}


def test_a_new_name_has_the_same_gender_and_takes_the_same_particles():
    pool = {"태오": "man", "하린": "woman", "도현": "man"}
    assert mention_texts(renamed(story(), {"민준": "man"}, pool, Random(0)))[0] == ["도현"] * 3


def test_an_unlabelled_text_gives_labels_for_those_whom_it_addresses():
    text = "서울에게는 아니고 영채에게 갔다.\n영채는 울었다.\n“영채는 착해.”\n평양은 멀었다."
    document, names = with_people_labelled(Document(id="a", text=text), Counter({"영채": 9, "평양": 9, "서울": 1}))
    assert mention_texts(document) == [["영채", "영채"]]
    assert mention_texts(with_fewer_names(document, names, Drawing(0))) == [["영채", "그"]]
    assert said(with_fewer_names(document, names, Drawing(0.3))) == [("울었다.\n", 0)]


def test_pieces_end_at_lines_and_keep_their_labels():
    pieces = list(cut_up(story(), 8, Random(0)))
    assert len(pieces) > 1 and "".join(piece.text for piece in pieces) == story().text
    assert all(piece.text.endswith("\n") for piece in pieces[:-1])
    assert sorted(item for piece in pieces for item in said(piece)) == sorted(said(story()))
    assert [name for piece in pieces for name in mention_texts(piece)[0]] == ["민준"] * 3
