import json
import unicodedata

import pytest
from book_fixture import CONFIG, RESOLVER
from helpers import layout_of, texts_of, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.clusters.options import Options
from headcoref_core.conversation import resolve_conversation
from headcoref_core.corpora.jsonl import write_chunk
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.corpora.streaming import StreamReader
from headcoref_core.text.analysis import Passage

SAID = [("서하", "나는 짐을 쌌어\n준비물: 우산"), ("서하", "사진"), ("*별*", "내가 들게"), ("서하", "나도")]


def export(header, label, date, notice):
    lines = [label.format(name) + text for name, text in SAID]
    return "\n".join(
        [
            header,
            "",
            date,
            notice + "도윤님이 들어왔습니다.",
            *lines[:3],
            "",
            date,
            notice + "도윤님이 나갔습니다.",
            lines[3],
        ]
    )


EXPORTS = {
    "windows": export(
        "모임 님과 카카오톡 대화\n저장한 날짜 : 2026-03-05 10:00:00",
        "[{}] [오후 1:05] ",
        f"{'-' * 15} 2026년 3월 4일 수요일 {'-' * 15}",
        "",
    ),
    "android": export(
        "모임 3 카카오톡 대화\n저장한 날짜 : 2026년 3월 5일 오전 10:00",
        "2026년 3월 4일 오후 1:05, {} : ",
        "2026년 3월 4일 오후 1:05",
        "2026년 3월 4일 오후 1:05, ",
    ),
    "iphone": export(
        "Talk_2026.3.4 13:05-1.txt\n저장한 날짜 : 2026. 3. 5. 오전 10:00",
        "2026. 3. 4. 오후\u202f1:05, {} : ",
        "2026년 3월 4일 수요일",
        "2026. 3. 4. 오후 1:05: ",
    ),
    "english": export(
        "KakaoTalk Chats with 모임\nDate Saved : Mar 5, 2026 10:00 AM",
        "Mar 4, 2026 at 1:05 PM, {} : ",
        "Wednesday, March 4, 2026",
        "Mar 4, 2026 at 1:05 PM: ",
    ),
}


def named(result):
    return dict(zip((cluster["name"] for cluster in result["clusters"]), texts_of(result), strict=True))


@pytest.mark.parametrize(
    "saved", [str, lambda text: text.replace("\n", "\r"), lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"]
)
@pytest.mark.parametrize("app", EXPORTS)
def test_an_export_gives_its_speakers_and_nothing_that_the_app_wrote(app, saved):
    text = saved(EXPORTS[app])
    assert named(RESOLVER([Passage(text)], Options())[0]) == {
        "서하": ["서하", "나", "서하", "서하", "나"],
        "*별*": ["*별*", "내"],
    }
    heads = {head.string for head in layout_of(text, CONFIG).analysis.heads}
    assert {"짐", "우산"} <= heads <= {"", "서", "서하", "*별*", "나", "내", "짐", "준비", "준비물", "우산"}


def test_a_notice_is_speech_inside_a_message_and_prose_outside_a_chat():
    for text in ("[서하] [오후 1:05] 도윤님이 들어왔습니다.", "종이 울렸다.\n도윤님이 들어왔습니다."):
        assert "도윤" in layout_of(text, CONFIG).analysis.clean.text


def test_a_quotation_does_not_run_into_the_next_turn():
    assert named(RESOLVER([Passage("서하: “뭐라고\n도윤: 나는 몰라”")], Options())[0]) == {"도윤": ["도윤", "나"]}


def talk(turns, **options):
    return resolve_conversation(RESOLVER, turns, Options(**options))


def placed(result):
    return {c["name"]: [(m["turn"], m["start"], m["end"]) for m in c["mentions"]] for c in result["clusters"]}


def test_chat_messages_give_each_mention_its_turn_and_a_system_prompt_is_no_third_speaker():
    turns = [
        {"role": "system", "content": "짧게 답한다."},
        {"role": "user", "content": "메모: 😀\nassistant: 나는 너를 믿어."},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": [{"type": "image_url"}, {"type": "text", "text": "“좋아요.” 제가 할게요."}]},
    ]
    result = talk(turns, speakers=True)
    assert placed(result) == {"user": [(1, 17, 18)], "assistant": [(1, 20, 21), (3, 7, 8)]}
    assert [(q["turn"], q["start"], q["end"]) for q in result["quotations"]] == [(3, 0, 6)]
    assert [turn["speaker"] for turn in result["turns"]] == [None, "user", "assistant", "assistant"]


ODD = st.sampled_from(
    [
        *'가a1 \n\r:*_#[]()>-“”"♥😀\u200b\ufe0f\ud800\x00\u3164',
        "나",
        "ㅋ" * 9,
        "](a)",
        "\u1100\u1161",
        "일시",
        "윤도하는",
        '"가"',
    ]
)


@given(
    st.lists(st.lists(ODD, max_size=4).map("".join), min_size=2, max_size=3, unique=True),
    st.lists(ODD, max_size=4).map("".join),
)
def test_whatever_a_name_or_a_message_holds_each_first_person_is_its_own_speaker(speakers, noise):
    turns = [turn for speaker in speakers for turn in ((speaker, noise), (speaker, "나는 짐을 쌌어"))]
    found = placed(talk(turns))
    for number, speaker in enumerate(speakers):
        assert (2 * number + 1, 0, 1) in found[speaker]


def test_each_turn_is_rewritten_by_itself():
    result = talk([("가람", "나는 왔다."), {"speaker": 2, "text": "비가 온다."}], rewrite=True)
    assert result["turns"][1] == {"speaker": "2", "text": "비가 온다.", "rewritten": "비가 온다."}
    assert talk([]) == {"turns": [], "clusters": []}


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ("가람: 안녕", "must be a list"),
        (["안녕"], "Turn 0 must be"),
        ([("가람", "응"), ("나래", 3)], "Turn 1 has a text that is int"),
    ],
)
def test_turns_of_another_shape_are_refused(turns, cause):
    with pytest.raises(TypeError, match=cause):
        talk(turns)


def test_the_model_binds_first_persons_to_their_speakers(coref):
    if not coref.resolver.config.use_discourse:
        pytest.skip("this model does not read turns")
    found = placed(resolve_conversation(coref.resolver, [("가람", "나는 갈게."), ("나래", "나는 남을게.")], Options()))
    assert (found["가람"], found["나래"]) == ([(0, 0, 1)], [(1, 0, 1)])


MAC = (
    'Date,User,Message\n2026-03-04 13:05:00,"서하","나는, ""짐""을\n쌌어"\n2026-03-04 13:05:30,"서하","사진"\n'
    '2026-03-04 13:06:00,"도윤","도윤님이 들어왔습니다."\n,,"메시지가 삭제되었습니다."\n'
    '2026-03-04 13:07:00,"♥","내가 들게"\n'
)
SRT = (
    "1\n00:00:01,000 --> 00:00:02,000\n서하: <i>나는 짐을</i>\n쌌어\n\n"
    "2\n00:00:03,500 --> 00:00:04,000\n{\\an8}- [도윤]: 1 < 2\n- 그래\n\n3\n00:00:05,000 --> 00:00:06,000\n누구야?\n"
)
VTT = (
    "WEBVTT\n\nNOTE 메모\n\n00:01.000 --> 00:02.000 line:0\n<v.loud 서하>준비물: <b>우산</b></v>\n"
    "<v 도윤 &amp; 준>1 &lt; 2\n\n"
    "끝\n00:03.000 --> 00:04.000\n주의: 음악\n"
)
FILES = {
    "a.csv": (MAC, [("서하", '나는, "짐"을\n쌌어', "2026-03-04 13:05:00"), ("♥", "내가 들게", "2026-03-04 13:07:00")]),
    "a.srt": (
        SRT,
        [
            ("서하", "나는 짐을 쌌어", "00:00:01.000"),
            ("도윤", "1 < 2", "00:00:03.500"),
            (None, "그래", "00:00:03.500"),
            (None, "누구야?", "00:00:05.000"),
        ],
    ),
    "a.vtt": (
        VTT,
        [
            ("서하", "준비물: 우산", "00:00:01.000"),
            ("도윤 & 준", "1 < 2", "00:00:01.000"),
            (None, "주의: 음악", "00:00:03.000"),
        ],
    ),
}


def read(path, **how):
    return list(StreamReader(Skipped(), **how).read([str(path)]))


@pytest.mark.parametrize(("suffixed", "newline", "encoding"), [(True, "\n", "utf-8"), (False, "\r\n", "utf-16")])
@pytest.mark.parametrize("name", FILES)
def test_a_file_is_one_document_whose_turns_lead_back_to_its_messages(tmp_path, name, suffixed, newline, encoding):
    content, messages = FILES[name]
    (path := tmp_path / (name if suffixed else "a")).write_text(content, encoding, newline=newline)
    [item] = read(path)
    assert [
        (t["speaker"], item.document.text[t["start"] : t["end"]], t["time"]) for t in item.fields["turns"]
    ] == messages
    assert len(item.document.turns) == sum(speaker is not None for speaker, *_ in messages)


def test_the_macs_file_binds_its_speakers_and_is_a_table_if_a_column_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(unicodedata.normalize("NFD", MAC), "utf-8")
    [result] = RESOLVER([item.document for item in read(tmp_path / "a.csv")], Options())
    assert {name: len(mentions) for name, mentions in named(result).items()} == {"서하": 2, "♥": 2}
    assert len(read(tmp_path / "a.csv", text_field="Message")) == 5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", MAC + '2026-03-04 13:08:00,"서하","끝', "line 8: not a row of KakaoTalk's CSV"),
        ("a.csv", MAC + "2026-03-04 13:08:00,서하,하나, 둘\n", "line 8: .*this row 4"),
        ("a.srt", "그냥 글\n", "line 1: not an SRT cue"),
        ("a.srt", SRT.replace("00:00:03,500", "00:0x:03,500"), "line 7: a cue's times"),
        ("a.vtt", VTT.replace("00:03.000", "00:03,000"), "line 10: a cue's times"),
        ("a.vtt", "그냥 글\n", "not WebVTT"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        raise read(tmp_path / name)[0]


def test_a_record_of_chat_messages_is_a_conversation(cli, tmp_path):
    record = {"id": 7, "messages": [{"role": "user", "content": "안녕"}, {"role": "assistant", "content": "네"}]}
    line = json.loads(cli("convert", write_jsonl(tmp_path / "a.jsonl", [record]))[1])
    assert (line["id"], line["text"]) == (7, "user: 안녕\nassistant: 네\n")
    assert line["turns"][1] == {"speaker": "assistant", "start": 20, "end": 21}


def test_a_chunk_does_not_repeat_the_whole_conversation(tmp_path):
    [item] = read(write_jsonl(tmp_path / "a.jsonl", [{"room": 3, "messages": [{"role": "user", "content": "안녕"}]}]))
    line = json.loads(write_chunk(item.document, 0, {}, item.fields))
    assert ("room" in line, "turns" in line, "messages" in line) == (True, False, False)
