"""The page in a real Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from siamese_surf.images import load_image
from tests.collection import drawing, save
from tests.web.conftest import MARKUP

HAND_OVER = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "picture"));
  const Kind = kind === "drop" ? DragEvent : ClipboardEvent;
  document.dispatchEvent(new Kind(kind, { dataTransfer: data, clipboardData: data }));
}"""
# Each tile in view, by the place of its corner on the screen.
VISIBLE_TILES = """() => [...document.querySelectorAll(".tile")].flatMap((tile) => {
  const { left, top, right, bottom } = tile.getBoundingClientRect();
  const inView = right > 0 && left < innerWidth && bottom > 56 && top < innerHeight;
  return inView ? [[Math.round(left), Math.round(top), tile.dataset.id]] : [];
})"""


def pick(page, file):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a picture").click()
    chooser.value.set_files(file)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()


def tiles(page):
    expect(page.locator(".tile").first).to_be_attached()
    expect(page.locator(".layer")).to_have_count(1)
    # A window of 12 by 8 cells covers the view, with a margin.
    expect(page.locator(".tile")).to_have_count(96)
    return {(left, top): image for left, top, image in page.evaluate(VISIBLE_TILES)}


@pytest.mark.parametrize("way", ["drop", "paste"])
def test_a_picture_may_be_dropped_or_pasted(page, query_file, way):
    page.goto("/#duplicates")
    expect(page.locator("#summary")).to_contain_text("202 images")
    page.evaluate(HAND_OVER, [way, list(query_file.read_bytes())])
    expect(page.locator("#copies .name")).to_have_text(["005.jpg"])
    expect(page.locator("#copies .outline")).to_be_visible()
    expect(page.locator("#look-alikes .name").filter(has_text="005.jpg")).to_have_count(0)


def test_the_slider_blends_the_corrected_query_onto_the_original(page, query_file):
    pick(page, query_file)
    page.locator("#copies .picture").click()
    page.wait_for_function("() => [...document.querySelectorAll('#stage img')].every((image) => image.complete)")
    shots = []
    for key in ("Home", "End"):
        page.locator("#blend").press(key)
        shots.append(load_image(page.locator("#stage").screenshot(), 240).grey.astype(float))
    original, corrected = shots
    assert np.corrcoef(original[30:150, 40:210].ravel(), corrected[30:150, 40:210].ravel())[0, 1] > 0.95
    assert np.abs(original - corrected)[5:15, 90:150].mean() > 30  # There the query has only its black corners.


def test_a_box_searches_for_a_part_by_pointer_and_by_keyboard(page, tmp_path):
    pick(page, save(tmp_path / "pair.png", np.hstack([drawing(7), drawing(8)])))
    expect(page.locator("#query-image")).to_be_visible()
    frame = page.locator("#query").bounding_box()
    right, bottom = frame["x"] + frame["width"], frame["y"] + frame["height"]
    with page.expect_response("**/api/search?x0*"):
        drag(page, (frame["x"] + 0.52 * frame["width"], frame["y"] + 4), (right + 30, bottom + 30))
    expect(page.locator("#copies .name")).to_have_text(["008.jpg"])
    for key in ["ArrowLeft"] * 11 + ["Enter"]:
        page.locator("#query").press(key)
    expect(page.locator("#copies .name")).to_have_text(["007.jpg"])


def test_marks_change_the_ranking_and_bring_questions(page, ids):
    page.goto(f"/#search?image={ids['009']}")
    expect(page.locator("#copies-heading")).to_have_text("No other copy in this collection")
    cards = page.locator("#look-alikes li")
    wrong, right = (cards.nth(place).get_attribute("data-id") for place in (0, 20))
    cards.nth(0).locator(".wrong").click()
    cards.nth(20).locator(".right").click()
    page.get_by_role("button", name="Refine").click()
    expect(page.locator(f"#results li[data-id='{wrong}']")).to_have_count(0)
    expect(cards.first).to_have_attribute("data-id", right)
    expect(page.locator("#questions li").nth(5)).to_be_visible()


def test_a_drag_keeps_images_in_place_fills_in_and_can_be_undone(page, query_file, ids):
    pick(page, query_file)
    page.get_by_role("link", name="Show 005.jpg on the map").click()
    before = tiles(page)
    expect(page.locator(".tile.focus")).to_have_attribute("data-id", str(ids["005"]))
    drag(page, (800, 400), (400, 250))
    after = tiles(page)
    stayed = {(x - 400, y - 150): image for (x, y), image in before.items() if x > 400 and y > 206}
    assert len(stayed) >= 12
    assert stayed.items() <= after.items()
    assert len(set(after.values()) - set(before.values())) >= 15
    assert len(set(after.values())) == len(after)
    drag(page, (400, 250), (800, 400))
    assert tiles(page) == before


def test_zooming_changes_level_and_both_ways_back_show_the_same(page, ids):
    page.goto(f"/#map?image={ids['005']}")
    before = tiles(page)
    for go_back in (page.go_back, lambda: page.keyboard.press("+")):
        page.keyboard.press("-")
        expect(page.locator("#level")).to_have_text("50 of 202 images")
        go_back()
        expect(page.locator("#level")).to_have_text("All 202 images")
        assert tiles(page) == before
    page.mouse.move(300, 300)
    page.mouse.wheel(0, 100)
    expect(page.locator("#level")).to_have_text("50 of 202 images")


def test_the_map_works_by_keyboard(page, ids):
    page.goto(f"/#map?image={ids['005']}")
    before = tiles(page)
    for _ in range(8):
        page.keyboard.press("ArrowRight")
        expect(page.locator(".tile")).to_have_count(96)
    under_cursor = page.locator(".tile.cursor")
    assert under_cursor.get_attribute("data-id") not in before.values()
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-name")).to_have_text(under_cursor.get_attribute("alt"))
    page.keyboard.press("Escape")
    expect(page.locator("#map")).to_be_focused()


def test_labels_are_given_spread_and_exported_and_markup_stays_text(page, ids):
    page.goto(f"/#map?image={ids[MARKUP]}")
    page.locator(".tile.focus").click(force=True)
    expect(page.locator("#viewer-name")).to_have_text(f"{MARKUP}.jpg")
    page.locator("#viewer-label").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-status")).to_have_text(f"Labelled “{MARKUP}”.")
    page.goto("/#labels")
    page.reload()
    page.locator(f"#offered li:not([data-id='{ids[MARKUP]}']) .picture").first.press("Space")
    page.locator("#new-label").fill("plain")
    page.keyboard.press("Enter")
    expect(page.locator("#labels-note")).to_have_text("2 images labelled, in 2 classes.")
    page.get_by_role("button", name="Spread labels").click()
    expect(page.locator("#classes h2")).to_have_count(2)
    assert set(page.locator("#classes h2").all_text_contents()) == {MARKUP, "plain"}
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + len(ids)


def test_errors_and_empty_states_say_what_to_do(page, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    pick(page, tmp_path / "notes.jpg")
    expect(page.locator("#search-status")).to_have_text("Not an image of a known format. You can try another picture.")
    page.route("**/api/duplicates*", lambda route: route.abort())
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator("#duplicates-status")).to_contain_text("Start it with “siamese-surf serve”")
    page.route("**/api/collection*", lambda route: route.fulfill(json={"images": 0}))
    page.reload()
    expect(page.locator("#page-status")).to_contain_text("siamese-surf index FOLDER")


@pytest.mark.parametrize(("scheme", "is_bright"), [("light", True), ("dark", False)])
def test_every_view_fits_a_phone_in_light_and_dark(page, ids, scheme, is_bright):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme=scheme)
    views = {
        f"search?image={ids['000']}": "#copies li",
        "map": ".tile",
        "labels": "#offered li",
        "duplicates": "#groups li",
    }
    for view, content in views.items():
        page.goto(f"/#{view}")
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (np.median(load_image(page.screenshot()).grey) > 128) == is_bright
