"""The oscc model beyond its test split: on full photographs, on whole cores, and on an unrelated scan.

python benchmarks/oral.py DATA [MODEL]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import coverslip
from coverslip.images.photo import read_photo
from coverslip.report.analysis import Analysis


def labels_of(result: Analysis) -> dict[str, int]:
    return dict(Counter(field.reason.value if field.reason else field.label for field in result.fields))


def on_full_photographs(data: Path, model: coverslip.Model) -> None:
    for path in sorted((data / "oral-fullsize").glob("*.jpg")):
        whole = read_photo(path).pixels
        height, width = whole.shape[:2]
        middle = np.ascontiguousarray(whole[:, (width - height) // 2 :][:, :height])
        copy = read_photo(next((data / "oral").rglob(path.name))).pixels
        for name, pixels in ("small copy", copy), ("central square", middle), ("whole", whole):
            [field] = coverslip.analyze(pixels, model).fields
            print(f"{path.name}, {name}: {field.reason or field.label}, {field.probabilities}")


def main(data: Path, model: coverslip.Model) -> None:
    on_full_photographs(data, model)
    print("test cores, each a carcinoma:", labels_of(coverslip.analyze(data / "oral-cores/test/images", model)))
    scan = next((data / "slides").glob("*.svs"))
    print("the unrelated scan:", labels_of(coverslip.analyze(scan, model)))
    for scale in 1, 2, 8:
        print(f"the unrelated scan at --scale {scale}:", labels_of(coverslip.analyze(scan, model, scale=scale)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), coverslip.load_model(sys.argv[2] if len(sys.argv) > 2 else "oscc"))
