import shutil

import pytest
from book_fixture import CHAPTERS, cast_of
from helpers import STORIES, labelled, write_jsonl
from playwright.sync_api import sync_playwright

import headcoref
from headcoref_core.corpora import Document
from headcoref_core.views import html
from headcoref_core.views.cast_page import book_page

STORY = labelled("", "[도윤]1은 배를 탔다. [[그]1의 동생]2도 탔다.\n[동생]2은 [도윤]1을 불렀다.")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        # The pages are files. No name resolves, so the browser's own services reach nothing.
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def show(browser, tmp_path):
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

    def open_page(html, width=1280, address=""):
        page.set_viewport_size({"width": width, "height": 720})
        (tmp_path / "page.html").write_text(html, "utf-8")
        page.goto((tmp_path / "page.html").as_uri() + address)
        return page

    yield open_page
    context.close()
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def check_in_view(page, selector):
    page.wait_for_function("() => !arriving.length")
    top, bottom = (page.locator(bar).bounding_box() for bar in ("header", "footer"))
    assert top["height"] <= page.locator(selector).bounding_box()["y"] < bottom["y"]


def labels(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(e => e.dataset.label)")


def test_hovering_and_choosing_light_an_entity_and_keys_step_through_it(show):
    page = show(headcoref.view(STORY["text"], STORY["clusters"]).html)
    assert texts(page, ".part") == [STORY["text"]]
    assert texts(page, ".mention .mention") == ["그"]
    assert texts(page, "li:first-child .aliases span") == ["도윤 ×2", "그 ×1"]
    page.hover('[data-entity="2"]')
    assert texts(page, ".mention.lit") == ["그의 동생", "동생"]
    page.click(".mention .mention")
    page.mouse.move(1, 1)
    assert (texts(page, ".mention.lit"), texts(page, ".current")) == (["도윤", "그", "도윤"], ["그"])
    for key, status in [("ArrowRight", "3 of 3"), ("ArrowRight", "1 of 3"), ("ArrowLeft", "3 of 3"), ("]", "1 of 2")]:
        page.keyboard.press(key)
        assert page.text_content("#status").startswith(status)
    page.keyboard.press("Escape")
    assert texts(page, ".lit, .current") == []


def test_labels_show_the_errors(show):
    found = [[(0, 2), (14, 16)], [(11, 12), (22, 24)], [(4, 5), (26, 28)]]
    page = show(headcoref.view(STORY["text"], found, gold=STORY["clusters"][:1] + [[(11, 16), (22, 24)]]).html)
    assert texts(page, '[data-error="spurious"]') == ["배"]
    assert "동생" in texts(page, '[data-error="wrong link"]')
    page = show(headcoref.view(STORY["text"], STORY["clusters"][:1], gold=STORY["clusters"]).html)
    page.keyboard.press("e")
    assert (texts(page, '.current[data-error="missed"]'), texts(page, "#kinds button:enabled")) == (
        ["그의 동생"],
        ["missed 2"],
    )


def test_markup_stays_text_even_in_a_notebook_and_mentions_may_cross(show):
    text = '</script><img src=x onerror="console.log(1)"> &amp; {{ 1 }} <!-- "\'></iframe>'
    view = headcoref.view(text, [[(0, 20), (40, 60)], [(10, 45), (50, len(text))]], title=text)
    frame = show(view._repr_html_()).frame_locator("iframe")
    frame.locator("li").first.click()
    assert (texts(frame, ".text"), texts(frame, "h1"), frame.locator("img").count()) == ([text], [text], 0)
    assert "".join(texts(frame, '[data-cluster="2"]')) == text[10:45] + text[50:]
    assert texts(frame, ".current") == [text[:20]]


def test_both_themes_have_their_own_colours_and_numbers_beside_them(show):
    page = show(headcoref.view(STORY["text"], STORY["clusters"]).html)
    colours = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        colours |= set(
            page.eval_on_selector_all("body, .mention", "all => all.map(e => getComputedStyle(e).background)")
        )
    assert len(colours) == 6
    shown = page.eval_on_selector_all("sub", "all => all.map(e => getComputedStyle(e, '::after').content)")
    assert shown == ['"1"', '"1"', '"2"', '"2"', '"1"']


@pytest.mark.slow
def test_a_novel_is_laid_out_only_where_it_is_read(show):
    sentence = "소라는 노를 저었다. 그녀는 지쳤다. "
    cluster = [(at + start, at + start + 2) for at in range(0, 10_000 * 21, 21) for start in (0, 12)]
    page = show(headcoref.view(sentence * 10_000, [cluster]).html)
    is_drawn = "all => all.filter(e => e.checkVisibility({contentVisibilityAuto: true})).length"
    page.focus("li button")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#status").startswith("20000 of 20000")
    check_in_view(page, ".current")
    assert page.eval_on_selector_all(".mention", is_drawn) < 2000


@pytest.mark.slow
def test_the_command_writes_one_page_for_many_documents(cli, show, tmp_path):
    assert cli("resolve", write_jsonl(tmp_path / "a.jsonl", STORIES), "-o", tmp_path / "out.html")[0] == 0
    page = show((tmp_path / "out.html").read_text("utf-8"))
    assert texts(page, ".text") == [story["text"] for story in STORIES]
    assert page.locator(".errors").count() == len(STORIES)


def result_of(story, types=()):
    clusters = [
        {"name": story["text"][slice(*spans[0])], "mentions": [{"start": a, "end": b, "score": 1} for a, b in spans]}
        for spans in story["clusters"]
    ]
    for cluster, kind in zip(clusters, types, strict=False):
        cluster["type"] = kind
    for mention in (mention for cluster in clusters for mention in cluster["mentions"]):
        mention["text"] = story["text"][mention["start"] : mention["end"]]
    return {"clusters": clusters}


def test_speakers_dropped_subjects_and_types_are_shown_and_the_search_finds_an_alias(show):
    story = labelled("", "[포항]1에 [해나]2가 왔다. “[여기]1가 좋다.” “누구요?” [그녀]2는 앉았다. 웃지 않았다.")
    result, at = result_of(story, ["place", "woman"]), story["text"].index
    result["quotations"] = [
        {"start": at("“여"), "end": at(" “누"), "cluster": 1, "score": 0.9},
        {"start": at("“누"), "end": at(" 그녀"), "cluster": None, "score": 0},
    ]
    result["dropped"] = [{"start": at("않"), "end": at("않") + 3, "role": "subject", "cluster": 1, "score": 0.8}]
    page = show(headcoref.view(story["text"], result).html)
    assert (labels(page, ".speaker"), texts(page, ".quotation")) == (["해나", "?"], ["“여기가 좋다.”", "“누구요?”"])
    assert (labels(page, ".dropped"), texts(page, ".predicate")) == (["해나"], ["웃지 않았다"])
    assert (texts(page, ".group > summary"), texts(page, ".text")) == (["People 1", "Places 1"], [story["text"]])
    page.keyboard.press("/")
    page.keyboard.type("그녀")
    assert texts(page, "li:visible .name") == ["해나"]
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    assert page.text_content("#status") == "2 of 4: Said by 해나 (0.90)"
    result["dropped"][0]["cluster"] = 2
    with pytest.raises(ValueError, match="Item 0 of dropped points to cluster 2"):
        headcoref.view(story["text"], result)


def test_a_note_names_and_lights_the_labelled_entity_and_every_stray_mention_is_marked(show):
    story = labelled("", "[그]1가 왔다. [준호]1는 [태오]2를 봤다. [태오]2는 [배]3를 탔다. [그]2는 [배]3를 몰았다.")
    (first, second, _) = story["clusters"]
    page = show(headcoref.view(story["text"], [first + second], gold=story["clusters"]).html)
    assert texts(page, ".stray") == ["태오", "태오", "그"]
    page.click(".stray >> nth=2")
    assert page.text_content("#status").endswith("another entity's mentions). The labels have it under 태오")
    assert texts(page, ".meant") == ["태오", "태오", "그"]
    page.click('[data-error="missed"] >> nth=1')
    assert page.text_content("#status").startswith("2 of 2: Not found")
    assert texts(page, ".meant") == ["배", "배"]


@pytest.fixture(scope="module")
def sixty():
    """Each has two missed mentions, and then a spurious one."""
    gold = labelled("", "[배]1가 왔다. [배]1는 컸다.\n[도윤]2이 탔다. [그]2는 짐을 놓았다.\n" + "비가 왔다.\n" * 6)
    found = labelled("", "배가 왔다. 배는 컸다.\n[도윤]2이 탔다. [그]2는 [짐]2을 놓았다.\n")
    documents = (
        Document(id=f"글 {n}", text=gold["text"], clusters=[list(map(tuple, c)) for c in gold["clusters"]])
        for n in range(1, 61)
    )
    return html.page_start("글") + "".join(html.section(document, result_of(found)) for document in documents)


def title_of_current(page):
    return page.text_content("section:has(.current) .title")


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.slow
def test_each_document_has_an_address_an_entry_and_a_key(show, sixty, width):
    page = show(sixty, width, "#doc-40")
    check_in_view(page, "#doc-40")
    page.keyboard.press("j")
    assert page.url.endswith("#doc-41")
    page.click("#show-contents")
    page.click('#contents a[href="#doc-7"]')
    check_in_view(page, "#doc-7")
    page.click("#back")
    check_in_view(page, "#doc-41")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("key", ["e", "]", "ArrowRight"])
@pytest.mark.slow
def test_keys_go_on_from_what_is_in_view(show, sixty, key):
    page = show(sixty)
    page.keyboard.press(key)
    assert title_of_current(page) == "글 1"
    page.evaluate("goTo('doc-30')")
    check_in_view(page, "#doc-30")
    page.keyboard.press(key)
    assert title_of_current(page) == "글 30"


def test_the_buttons_for_errors_stay_and_the_key_follows_their_kind(show, sixty):
    page = show(sixty)
    button = page.locator('[data-show-error="spurious"]')
    box = button.bounding_box()
    for _ in range(4):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.keyboard.press("e")
    check_in_view(page, ".current")
    assert (page.text_content("#status")[:7], texts(page, ".current"), button.bounding_box()) == (
        "5 of 60",
        ["짐"],
        box,
    )


def test_on_a_phone_the_list_is_a_tap_away_and_there_is_a_way_back(show):
    story = labelled("", "[소라]1는 노를 저었다.\n" * 900 + "[등대]2가 보였다. [그곳]2은 멀었다.")
    page = show(headcoref.view(story["text"], story["clusters"]).html, 390)
    page.click("#show-list")
    page.click('[data-entity="2"]')
    page.click("#next")
    check_in_view(page, ".current")
    assert (texts(page, ".current"), page.is_visible("aside")) == (["그곳"], False)
    page.click("#back")
    check_in_view(page, ".mention >> nth=0")


def test_a_copy_is_the_text_as_it_was_and_a_page_without_labels_offers_no_errors(show):
    text = "소라는 노를 저었다. " * 600 + "\n\n" + "비가 왔다.\n" * 300
    page = show(headcoref.view(text, [[(0, 2), (12, 14)]]).html)
    page.evaluate("addEventListener('copy', event => { window.copied = event.clipboardData.getData('text/plain') })")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.text'))")
    page.keyboard.press("Control+c")
    assert page.evaluate("copied") == text
    hint = page.text_content("#status")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    assert page.text_content("#status") == hint != ""
    assert "errors" not in page.inner_text("footer")


def test_the_cast_page_leads_into_the_book(show):
    cast = cast_of(CHAPTERS)
    page = show(book_page(cast))
    assert texts(page, ".characters .name") == [character.name for character in cast.characters]
    assert (texts(page, "#contents a"), texts(page, ".text")) == (["Cast", "The book", "1", "2"], [cast.text])
    assert page.locator(".network line").count() == len(cast.ties)
    page.click('li[data-character="1"] g >> nth=-1')
    check_in_view(page, ".current")
    assert page.text_content(".current") == cast.result["clusters"][0]["mentions"][-1]["text"]
