"""Lists a build's translation units for xargs -0, the largest first.

Fails if some C++ source of the project is in none of them, so that none escapes the linter.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def sources_of(unit: Path) -> list[Path]:
    united = re.findall(r'^#include "(/.*\.cpp)"', unit.read_text(), re.M)
    return [Path(source) for source in united] or [unit]


def main() -> None:
    commands = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    units = {Path(entry["file"]): sources_of(Path(entry["file"])) for entry in commands}
    tracked = subprocess.check_output(["git", "ls-files", "-z", "*.cpp"], text=True)
    built = {source for sources in units.values() for source in sources}
    if missed := [name for name in tracked.split("\0")[:-1] if Path(name).resolve() not in built]:
        sys.exit(f"not in the build: {', '.join(missed)}")
    written = [unit for unit in units if unit.suffixes != [".pb", ".cc"]]  # Those are protoc's.
    for unit in sorted(written, key=lambda unit: -sum(path.stat().st_size for path in units[unit])):
        print(unit, end="\0")


if __name__ == "__main__":
    main()
