"""Opens, corrects and signs a made-up case of many synthetic photographs, through the server.

python benchmarks/large_case.py --photographs 5000
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import Server, made_up_case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photographs", type=int, default=5000)
    photographs = parser.parse_args().photographs
    cells = ["neutrophil"] * 12 + ["eosinophil"] * 3 + ["epithelial?"] * 4
    with tempfile.TemporaryDirectory() as root, Server(root) as server:
        made_up_case("nasal", *[cells] * photographs).save(Path(root) / "large")
        steps = {
            "Opening": lambda: server.http.get("/api/cases/large"),
            "An edit": lambda: server.edit("large", {f"object/{photographs}/0": {"label": None}}),
            "Signing": lambda: server.sign("large"),
        }
        for name, step in steps.items():
            began = time.perf_counter()
            step().raise_for_status()
            print(f"{name}: {time.perf_counter() - began:.1f} s")
        page = Path(root) / "large" / "signed" / "1" / "report.html"
        print(f"The signed page: {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
