import csv
import json

import networkx
import pytest
from book_fixture import CHAPTERS, RESOLVER, cast_of

import headcoref_core
from headcoref_core.books.cast import find_cast
from headcoref_core.calls import Coref
from headcoref_core.clusters.options import Options
from headcoref_core.corpora.known_file import read_known
from headcoref_core.errors import InputError
from headcoref_core.runtime.checks import checked_options


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_cast_has_people_only_and_one_name_is_one_character():
    cast = cast_of(CHAPTERS)
    assert [(*character[:5], *character.first[:2]) for character in cast.characters] == [
        ("한보람", ["보람"], "person", 5, 1, "1", 1),
        ("박태수", ["태수"], "person", 3, 1, "1", 1),
        ("노파", [], "person", 3, 1, "2", 2),
    ]
    assert cast.ties == [("한보람", "박태수", 2, 1), ("한보람", "노파", 1, 0)]
    assert [(line.speaker, line.text, line.place.line) for line in cast.quotations] == [
        ("한보람", "“배가 떴소?”", 2), ("박태수", "“아직이오.”", 3), ("노파", "“가거라.”", 2),
    ]  # fmt: skip


def test_a_narrator_is_one_character_and_a_quoted_first_person_is_none():
    story = "[나]1는 갔다. [나]1는 왔다. “[나]3는 [나]3를 [내]3가 안다.”3 [나]2는 잤다. [내]2가 깼다."
    cast = cast_of([story], types={})
    assert ([(c.name, c.mentions) for c in cast.characters], cast.known) == ([("서술자", 4)], {})


def test_namesakes_without_a_name_stay_apart_and_do_not_bind():
    cast = cast_of(
        ["[노인]1이 왔다. “오냐.”1 [노인]1은 갔다. [그]1는 잤다. [노인]2이 섰다. [노인]2은 울었다. [그]2는 갔다."],
        types={},
    )
    assert ([character.name for character in cast.characters], cast.known) == (["노인", "노인 (2)"], {})


def test_a_name_that_its_particles_show_to_be_a_place_or_a_thing_is_no_character():
    story = (
        "[평양]1에 갔다. [평양]1은 멀다. [평양]1에서 잤다. [영어]2를 배웠다. [영어]2로 썼다. [영어]2를 잊었다. "
        "[나폴레옹]3은 졌다. [나폴레옹]3에 대해 읽었다. [나폴레옹]3을 기렸다."
    )
    assert [character.name for character in cast_of([story], types={}).characters] == ["나폴레옹"]


@pytest.mark.parametrize(
    ("others", "name"),
    [
        ("[박태일 부장]2이 왔다. [박태일 부장]2은 갔다.", "박태일"),
        ("[박태일 부장]2이 왔다. [박영수 부장]3은 갔다.", "박 부장"),
    ],
)
def test_a_surname_and_title_is_the_one_person_who_has_them(others, name):
    cast = cast_of([f"{others} [박 부장]1이 웃었다. [박 부장]1은 앉았다. [박 부장]1이 잤다."], types={})
    assert [character.name for character in cast.characters] == [name]


def test_a_character_has_its_full_name_and_no_couple_or_particle_among_its_aliases():
    story = "[황주 김병국]1이 왔다. " + "[병국]1은 웃었다. [병국 내외]1가 갔다. [병국]1은 잤다. [병국군]1도 왔다. " * 2
    cast = cast_of([story], types={})
    assert ([(c.name, c.aliases) for c in cast.characters], cast.known) == (
        [("김병국", ["병국"])],
        {"김병국": ["병국"]},
    )


def test_known_entities_never_merge_and_keep_their_entries():
    known = {"한보람": frozenset({"한보람"}), "보람": frozenset({"보람"}), "없는 이": frozenset({"없는 이", "무명"})}
    cast = cast_of(CHAPTERS, known=known, names={"5": "보람"})
    assert {"한보람", "보람"} <= {character.name for character in cast.characters}
    assert cast.known == {"한보람": [], "보람": [], "없는 이": ["무명"], "박태수": ["태수"], "노파": []}


def test_each_file_reads_back_and_a_name_stays_text(tmp_path):
    name = '=노파<&"\x0b'
    cast = cast_of(CHAPTERS, known={name: frozenset({"노파"})}, names={"6": name})
    for suffix in ("json", "csv", "gexf", "graphml"):
        cast.save(tmp_path / f"cast.{suffix}")
    cast.save_quotations(tmp_path / "said.csv")
    assert read_known(tmp_path / "cast.json") == {name.strip(): ["노파"], "한보람": ["보람"], "박태수": ["태수"]}
    assert [row["name"] for row in rows_of(tmp_path / "cast.csv")] == ["한보람", f"'{name}", "박태수"]
    said = rows_of(tmp_path / "said.csv")[1]
    assert (said["speaker"], cast.text[int(said["start"]) : int(said["end"])]) == ("박태수", "“아직이오.”")
    for graph in (networkx.read_gexf(tmp_path / "cast.gexf"), networkx.read_graphml(tmp_path / "cast.graphml")):
        edge = graph.edges["한보람", "박태수"]
        assert (len(graph), edge["together"], edge["exchanges"], edge["weight"]) == (3, 2, 1, 3)
    with pytest.raises(ValueError, match="cast.xlsx: the cast can be written as .json, .csv"):
        cast.save(tmp_path / "cast.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"가람": [],\n}', "line 3, column 1: not JSON"),
        ('["가람"]', "expected an object"),
        ('{"가람": "람이"}', "'가람' must have a list"),
        ('{"가람": ["형"], "나래": ["형"]}', "'형' under both"),
    ],
)
def test_a_bad_file_of_known_names_is_refused_with_its_place(tmp_path, content, cause):
    (tmp_path / "k.json").write_text(content, "utf-8")
    with pytest.raises(InputError, match=f"k.json.*{cause}"):
        read_known(tmp_path / "k.json")


def test_a_name_that_stands_twice_keeps_both_lists(tmp_path):
    (tmp_path / "k.json").write_text('{"가람": ["람이"], "가람": ["형"]}', "utf-16")
    assert read_known(tmp_path / "k.json") == {"가람": ["람이", "형"]}


def test_the_turns_of_a_play_are_its_lines():
    cast = find_cast(RESOLVER, "사공: 타시오.\n나그네: 나는 걷겠소.\n사공: 그러시오.", Options())
    assert [(c.name, c.lines) for c in cast.characters] == [("사공", 2), ("나그네", 1)]
    assert (cast.quotations[1].text, cast.ties) == ("나는 걷겠소.", [("사공", "나그네", 0, 2)])
    assert find_cast(RESOLVER, "", Options()).characters == find_cast(RESOLVER, [], Options()).characters == []
    with pytest.raises(TypeError, match="Chapter 2 is int"):
        find_cast(RESOLVER, ["가", 3], Options())


@pytest.fixture
def book(tmp_path, monkeypatch):
    def load(*_, combine=None, backend=None, device=None, threads=None, **options):
        return Coref(RESOLVER, Options(**checked_options(RESOLVER.config, options)))

    monkeypatch.setattr(headcoref_core, "load", load)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "10.txt").write_text("우선은 잤다. 신 기자가 깼다.", "utf-8")
    (tmp_path / "book" / "2.txt").write_text("비가 왔다.\n우선이 왔다.", "cp949")
    (tmp_path / "k.json").write_text('{"신우선": ["우선", "신 기자"], "허숭": []}', "utf-8")
    return tmp_path


def test_the_command_reads_chapters_in_order_and_binds_known_names(cli, book):
    code, out, errors = cli("cast", "book", "--known", "k.json", "-o", "new.json", "-o", "a.html", "--progress")
    assert (code, [cell.strip() for cell in out.splitlines()[2].split("|")[1:-1]]) == (
        0,
        ["신우선", "우선", "person", "3", "0", "2, line 2"],
    )
    assert "not found in the book: 허숭" in errors and "Reading" in errors
    assert read_known(book / "new.json") == {"신우선": ["신 기자", "우선"], "허숭": []}
    [cluster] = json.loads(cli("resolve", "book/10.txt", "--known", "k.json")[1])["clusters"]
    assert (cluster["name"], [mention["text"] for mention in cluster["mentions"]]) == ("신우선", ["우선", "신 기자"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["-o", "k.json"], "also an input"), (["-o", "a.png"], "can be written as"), (["--quotations", "a.json"], ".csv")],
)
def test_the_command_refuses_an_output_before_any_work(cli, book, flags, cause):
    code, out, errors = cli("cast", "book", "--known", "k.json", *flags)
    assert (code, out, cause in errors) == (1, "", True)
