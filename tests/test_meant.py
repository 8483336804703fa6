from helpers import labelled

from headcoref_core.corpora import Document
from headcoref_core.scoring.breakdown import kinds_in
from headcoref_core.scoring.meant import Judge, summarise_meant
from headcoref_core.text.analysis import analyse
from headcoref_core.text.annotation import Dropped, Spoken

STORY = labelled(
    "a", "[소년]1이 [노인]2을 보았다. [그]1는 웃었다. [그]1는 앉았다. “[나]2는 간다.” 문을 닫았다. 손이 떨렸다."
)
TEXT = STORY["text"]
(BOY, HE, HE_AGAIN), (OLD_MAN, ME) = ([tuple(span) for span in cluster] for cluster in STORY["clusters"])


def span_of(words):
    return TEXT.index(words), TEXT.index(words) + len(words)


def judged(clusters, **more):
    document = Document(
        id="a",
        text=TEXT,
        clusters=[[BOY, HE, HE_AGAIN], [OLD_MAN, ME]],
        types=["man", "man"],
        dropped=[Dropped(*span_of("문을 닫았다."), "subject", 1), Dropped(*span_of("손이 떨렸다."), "owner", 1)],
        quotations=[Spoken(*span_of("“나는 간다.”"), 1)],
    )
    found = [{"type": kind, "mentions": [{"start": a, "end": b} for a, b in spans]} for kind, spans in clusters]
    tally = Judge(document, {"clusters": found, **more}, kinds_in(next(analyse([document])))).tally()
    return {name: round(measure["score"]) for name, measure in summarise_meant(tally).items()}


def test_a_pronoun_is_right_only_in_a_named_cluster_that_stands_for_its_entity():
    assert judged([("person", [BOY, HE]), ("place", [OLD_MAN, HE_AGAIN, ME])]) == {
        "third_person": 50, "first_and_second_person": 100, "types": 50,
    }  # fmt: skip
    assert judged([("man", [HE, HE_AGAIN])])["third_person"] == 0


def test_speakers_and_dropped_subjects_count_by_entity_sentence_and_role():
    def dropped(words, role):
        return dict(zip(("start", "end"), span_of(words), strict=True), role=role, cluster=0)

    items = [dropped("닫았다", "subject"), dropped("문을", "subject"), dropped("떨렸다", "subject")]
    quotations = [{"start": TEXT.index("“"), "cluster": 0}]
    scores = judged([("man", [OLD_MAN])], dropped=items, quotations=quotations)
    assert (scores["speakers"], scores["dropped"]) == (100, 40)
    assert judged([("man", [BOY])], quotations=quotations)["speakers"] == 0
