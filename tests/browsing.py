"""What the tests do on a review page."""

from drawn import discs_field, save
from playwright.sync_api import expect
from pypdf import PdfReader

expect.set_options(timeout=60_000)

_SETTLED = """() => {
  const cursor = document.querySelector('.tile[tabindex="0"] img');
  const pictures = [...document.querySelectorAll("#look-alikes img"), ...(cursor?.src ? [cursor] : [])];
  return !document.querySelector("#saving")?.textContent && !document.querySelector("[aria-busy=true]")
    && pictures.every((picture) => picture.src && picture.complete);
}"""


def settle(page):
    """Waits until edits are stored and pictures have come."""
    page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    page.wait_for_function(_SETTLED)


def intercept(page, pattern, handler, times=None):
    """Reloads the page, because one that is already open lets a request slip past a new route now and then."""
    page.route(pattern, handler, times=times)
    page.reload()


def open_case(page, server, name, field=None):
    page.goto(f"{server.base}/#/case/{name}/{field}" if field else f"{server.base}/#/case/{name}")
    expect(page.locator("#status")).to_be_visible()
    settle(page)


def press(page, *keys):
    for key in keys:
        settle(page)
        page.keyboard.press(key)
    settle(page)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def on_screen(page, place):
    """Where a place in the viewer's field is."""
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = page.locator(".viewer").evaluate(script, place)
    return point["x"], point["y"]


def click(page, place, count=1):
    page.mouse.click(*on_screen(page, place), click_count=count)
    settle(page)


def drag(page, start, *places):
    stops = [on_screen(page, place) for place in places]
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    for stop in stops:
        page.mouse.move(*stop, steps=2)
    page.mouse.up()
    settle(page)


def counts(page):
    rows = (row.split("\t") for row in page.locator("#counts tr").all_inner_texts())
    return {name: int(count) for name, count, _ in rows}


def changes(server, name):
    return {key: value for key, value in server.state(name)["changes"].items() if value}


def labels_given(server, name):
    return {key: value["label"] for key, value in changes(server, name).items()}


def add_case(page, name, model, files):
    page.get_by_role("link", name="Cases").click()
    button(page, "New case").click()
    page.set_input_files("[name=photographs]", files)
    page.get_by_label("Accession number").fill(name)
    choose_model(page, model)


def choose_model(page, model):
    """`model` is "model:NAME", or "assay:NAME" to label by hand."""
    page.locator("details", has_text="labelling by hand").evaluate("(more) => { more.open = true; }")
    page.get_by_label("Label by hand").set_checked(model.startswith("assay:"))
    page.select_option("[name=model]", model)


def drop(page, *paths):
    """As from the computer's file manager, so that a folder can be dropped too."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 400, "data": data})


def add_discs(page, folder, name, model, seeds):
    """Adds a case of synthetic discs, and opens it."""
    add_case(page, name, model, [save(discs_field(seed)[0], folder / f"{seed}.png") for seed in seeds])
    expect(page.locator("#files")).to_contain_text(f"{len(seeds)} photograph")
    for box in page.get_by_label("Add it all the same").all():  # another test has drawn the same discs
        box.check()
    button(page, "Analyse").click()
    page.get_by_role("link", name=name).click()
    expect(page.locator("#status")).to_have_text("new")


def conclude(page, conclusion, **others):
    """Opens the signing dialog, and gives the codes of these answers."""
    press(page, "s")
    page.fill("[name=signer]", "Dr <i>Signer")
    with page.expect_response("**/signing/check"):
        page.check(f'[name=conclusion][value="{conclusion}"]')
    for question, code in others.items():
        page.select_option(f"[name={question}]", code)


def sign(page, disagreeing=False):
    if disagreeing:
        page.get_by_label("Sign it all the same").check()
    button(page, "Sign").click()
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("#status")).to_have_text("signed")


def latest_pdf(page):
    """The text of each of its pages."""
    with page.expect_download() as download:
        page.locator("#reports li").first.get_by_text("PDF").click()
    return [" ".join(sheet.extract_text().split()) for sheet in PdfReader(download.value.path()).pages]
