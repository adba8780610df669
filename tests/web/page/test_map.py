import re

from playwright.sync_api import expect

from tests.web.page.steps import drag, held_back, open_tab, settle

# Each tile in view, by the place of its corner on the screen.
VISIBLE_TILES = """() => [...document.querySelectorAll(".tile")].flatMap((tile) => {
  const { left, top, right, bottom } = tile.getBoundingClientRect();
  const inView = right > 0 && left < innerWidth && bottom > 56 && top < innerHeight;
  return inView ? [[Math.round(left), Math.round(top), tile.dataset.id]] : [];
})"""


def tiles(page):
    settle(page)
    expect(page.locator(".tile").first).to_be_attached()
    expect(page.locator(".layer")).to_have_count(1)
    # A window of 12 by 8 cells covers the view, with a margin.
    expect(page.locator(".tile")).to_have_count(96)
    return {(left, top): image for left, top, image in page.evaluate(VISIBLE_TILES)}


def test_a_drag_keeps_images_in_place_fills_in_and_can_be_undone(page, ids):
    page.goto(f"/#map?image={ids['005']}")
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


def test_the_map_button_shows_its_image_again_and_back_the_dragged_map(page, ids):
    page.goto(f"/#search?image={ids['000']}")
    page.get_by_role("link", name="Show turned copy.jpg on the map").click()
    expect(page.locator(".tile.focus")).to_be_in_viewport()
    drag(page, (900, 500), (100, 100))
    dragged = tiles(page)
    assert str(ids["turned copy"]) not in dragged.values()
    open_tab(page, "Search")
    page.get_by_role("link", name="Show turned copy.jpg on the map").click()
    expect(page.locator(".tile.focus")).to_be_in_viewport()
    page.evaluate("history.go(-2)")
    expect(page.locator(".tile.focus")).to_have_count(0)
    assert tiles(page) == dragged


def test_zooming_adds_no_history_and_a_sideways_swipe_only_pans(page, ids):
    page.goto(f"/#map?image={ids['005']}")
    before, entries = tiles(page), page.evaluate("history.length")
    page.keyboard.press("-")
    expect(page.locator("#level")).to_have_text("50 of 202 images")
    page.keyboard.press("+")
    expect(page.locator("#level")).to_have_text("All 202 images")
    assert tiles(page) == before
    page.mouse.move(300, 300)
    page.mouse.wheel(0, 100)
    expect(page.locator("#level")).to_have_text("50 of 202 images")
    page.keyboard.press("+")
    expect(page.locator("#level")).to_have_text("All 202 images")
    left = page.locator(".tile.focus").bounding_box()["x"]
    page.mouse.wheel(100, 5)
    page.wait_for_function("(left) => document.querySelector('.tile.focus').getBoundingClientRect().x < left", arg=left)
    assert "level=0" in page.url
    assert page.evaluate("history.length") == entries


def test_the_map_works_by_keyboard(page, ids):
    page.goto(f"/#map?image={ids['005']}")
    before = tiles(page)
    for _ in range(8):
        page.keyboard.press("ArrowRight")
        expect(page.locator(".tile")).to_have_count(96)
    under_cursor = page.locator(".tile.cursor")
    assert under_cursor.get_attribute("data-id") not in before.values()
    name = under_cursor.get_attribute("alt")
    page.reload()
    expect(under_cursor).to_have_attribute("alt", name)
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-name")).to_have_text(name)
    page.keyboard.press("Escape")
    expect(page.locator("#map")).to_be_focused()


def test_escape_closes_a_picture_that_is_still_loading(page, ids):
    page.goto(f"/#map?image={ids['005']}")
    tiles(page)
    details = re.compile(rf"/api/images/{ids['005']}(\?|$)")
    with held_back(page, details):
        with page.expect_request(details):
            page.keyboard.press("Enter")
        page.keyboard.press("Escape")
    assert page.evaluate("history.state.viewed") is None
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#map")).to_be_focused()
