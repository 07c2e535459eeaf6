"""The keratin dataset, with photographs of normal mucosa added as fields that have no pearl.

python benchmarks/pearl_fields.py DATA OUT
"""

import csv
import shutil
import sys
from pathlib import Path


def main(data: Path, out: Path) -> None:
    shutil.copytree(data / "keratin", out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with (data / "oral" / "groups.csv").open(newline="") as table:
        normal = [row for row in csv.DictReader(table) if "Normal_100x" in row["file"]]
    with (out / "groups.csv").open("a", newline="") as table:
        for row in normal[::2]:  # neighbouring photographs show much the same
            source = Path(row["file"])
            file = Path(source.parts[0], source.name)
            shutil.copyfile(data / "oral" / source, out / file)
            (out / file).with_suffix(".xml").write_text("<annotation/>")
            csv.writer(table).writerow([file.as_posix(), row["group"], "normal mucosa"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
