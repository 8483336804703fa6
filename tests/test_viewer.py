import shutil

import pytest
from helpers import STORIES, labelled, write_jsonl
from playwright.sync_api import sync_playwright

import headcoref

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

    def open_page(html):
        (tmp_path / "page.html").write_text(html, "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_hovering_and_choosing_light_an_entity_and_keys_step_through_it(show):
    page = show(headcoref.view(STORY["text"], STORY["clusters"]).html)
    assert texts(page, ".text p") == [STORY["text"]]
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
    assert (texts(page, '.current[data-error="missed"]'), texts(page, ".errors button")) == (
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
    labels = page.eval_on_selector_all("sub", "all => all.map(e => getComputedStyle(e, '::after').content)")
    assert labels == ['"1"', '"1"', '"2"', '"2"', '"1"']


def test_a_novel_is_laid_out_only_where_it_is_read(show):
    sentence = "소라는 노를 저었다. 그녀는 지쳤다. "
    cluster = [(at + start, at + start + 2) for at in range(0, 10_000 * 21, 21) for start in (0, 12)]
    page = show(headcoref.view(sentence * 10_000, [cluster]).html)
    is_drawn = "all => all.filter(e => e.checkVisibility({contentVisibilityAuto: true})).length"
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#status").startswith("20000 of 20000")
    page.wait_for_function("document.querySelector('.current').checkVisibility({contentVisibilityAuto: true})")
    assert page.eval_on_selector_all(".mention", is_drawn) < 2000


def test_the_command_writes_one_page_for_many_documents(cli, show, tmp_path):
    assert cli("resolve", write_jsonl(tmp_path / "a.jsonl", STORIES), "-o", tmp_path / "out.html")[0] == 0
    page = show((tmp_path / "out.html").read_text("utf-8"))
    assert texts(page, ".text") == [story["text"] for story in STORIES]
    assert page.locator(".errors").count() == len(STORIES)
