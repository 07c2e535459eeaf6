"""Times a large case's page in Chromium: until its gallery shows, and from a key until the edit shows.

    python benchmarks/review_speed.py [--cells 20000] [--cases 10] [--rounds 5] [--edits 20]

It needs the extra dev, and chromium on the PATH. The case is made up, with 100 cells to a field. It is timed
among `--cases` cases, and then among ten times as many. The gallery shows once the pictures of the tiles on the
screen have loaded and a frame is drawn. "First" is on a server that has just started, and must read the case.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import Server, made_up_case

FIELD = ["epithelial"] * 50 + ["neutrophil"] * 35 + ["eosinophil"] * 10 + ["muciparous"] * 5
FRAME = "const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));"
GALLERY = f"""async () => {{
  {FRAME}
  const inSight = () => [...document.querySelectorAll(".tile")]
    .filter((tile) => tile.getBoundingClientRect().top < innerHeight).map((tile) => tile.querySelector("img"));
  while (!inSight().length || !inSight().every((image) => image.naturalWidth)) {{
    if (performance.now() > 120_000) throw new Error("The gallery did not show.");
    await frame();
  }}
  await frame();
  return performance.now();
}}"""
EDIT = f"""async () => {{
  {FRAME}
  const counts = () => document.querySelector("#counts").textContent, before = counts(), started = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {{ key: "x", bubbles: true }}));
  while (counts() === before) {{
    const refusal = document.querySelector("#message").textContent;
    if (refusal) throw new Error(refusal);
    await new Promise((later) => setTimeout(later));
  }}
  await frame();
  return performance.now() - started;
}}"""

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
for option, default in ("cells", 20_000), ("cases", 10), ("rounds", 5), ("edits", 20):
    parser.add_argument(f"--{option}", type=int, default=default)
options = parser.parse_args()


def timed_round(browser, root):
    (root / "large" / "review.sqlite").unlink(missing_ok=True)
    with Server(root) as server, browser.new_page(viewport={"width": 1400, "height": 900}) as page:
        page.context.request.get(server.address)  # sets the cookie
        times = {}
        for name in "gallery, first", "gallery, again":
            page.goto("about:blank")
            page.goto(f"{server.base}/#/case/large", wait_until="commit")
            times[name] = [page.evaluate(GALLERY)]
        return times | {"edit": [page.evaluate(EDIT) for _ in range(options.edits)]}


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    root, small, fields = Path(scratch) / "cases", Path(scratch) / "small", max(options.cells // len(FIELD), 1)
    made_up_case("nasal", *[FIELD] * fields).save(root / "large")
    made_up_case("nasal", FIELD).save(small)
    program = shutil.which("chromium") or shutil.which("google-chrome")
    browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
    for cases in options.cases, 10 * options.cases:
        for number in range(1, cases):
            shutil.copytree(small, root / str(number), dirs_exist_ok=True)
        rounds = [timed_round(browser, root) for _ in range(options.rounds)]
        print(f"{fields * len(FIELD):,} cells, among {cases} cases:")
        for name in rounds[0]:
            times = [time for timed in rounds for time in timed[name]]
            print(f"  {name}: median {statistics.median(times):.0f} ms, {min(times):.0f} to {max(times):.0f}")
