"""What the tests do on a review page."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#saving")).to_be_empty()


def on_screen(page, place):
    """Where a place in the viewer's field is."""
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = page.locator(".viewer").evaluate(script, place)
    return point["x"], point["y"]


def counts(page):
    rows = (row.split("\t") for row in page.locator("#counts tr").all_inner_texts())
    return {name: int(count) for name, count, _ in rows}
