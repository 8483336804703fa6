import json
from unicodedata import normalize

import pytest
from helpers import texts_of

from headcoref_core.text.analysis import Passage, analyse
from headcoref_core.text.names import checked_names

NAMES = ["배달의민족", "하늘을 나는 고래", "누리 3", "(주)한빛", "우리는", "봄", "효남이"]
TEXT = "하늘을 나는 고래는 작은 출판사다. 하늘을 나는 고래가 책을 냈다."


def heads(text, names):
    return [head.form for head in next(analyse([Passage(text)], 1, checked_names(names))).heads]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_one_candidate(name):
    assert heads(f"우리의 꿈인 {name}에서 왔다. {name}도 갔다.", NAMES).count(name) == 2


def test_a_name_is_not_found_inside_another_word_or_left_for_later_calls():
    assert "봄" not in heads("돌봄을 맡았다.", NAMES)
    assert "하늘을 나는 고래" not in heads(TEXT, None)


def test_names_reach_the_pipeline_and_the_command(cli, coref, tmp_path):
    result = coref(TEXT, names=[normalize("NFD", " 하늘을  나는 고래")])
    assert texts_of(result)[0] == ["하늘을 나는 고래"] * 2
    (tmp_path / "names.txt").write_bytes("\r\n하늘을 나는 고래\r\n".encode("cp949"))
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    output = cli("resolve", tmp_path / "a.txt", "--names", tmp_path / "names.txt", "--device", "cpu")[1]
    assert json.loads(output)["clusters"] == result["clusters"]


@pytest.mark.parametrize(("names", "message"), [("민준", "a list of strings"), (["민준", 3], "position 1 is int")])
def test_bad_names_are_refused(coref, names, message):
    with pytest.raises(TypeError, match=message):
        coref(TEXT, names=names)
