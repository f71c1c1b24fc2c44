"""What a few whole-network measurements of one's own board buy, by the fit's linear estimate."""

import random
import statistics
from typing import Any

COUNTS = (0, 1, 2, 5)
DRAWS = 200
LEAST_NETWORKS = 7  # Of a board, so that some remain to be predicted.
PRIOR_WEIGHT_PER_ROW = 0.01  # As in host/tools/calibrate/board_fit.cpp.


def errors_after(fit: Any, board: list[int], count: int) -> list[float]:
    """The errors on a board's other networks, once `count` of its rows have been fitted to."""
    import numpy as np

    rows, draws = fit["rows"], random.Random(0)
    slopes = np.array([parameter["slopes"] for parameter in fit["parameters"]]).T
    misses = np.log([row["measured_ms"] / row["source_left_out_ms"] for row in rows])
    errors = []
    for _ in range(DRAWS):
        chosen = draws.sample(board, count)
        own = slopes[chosen]
        gram = own @ own.T + PRIOR_WEIGHT_PER_ROW * count * np.eye(count)
        move = own.T @ np.linalg.solve(gram, misses[chosen])
        measured = {rows[row]["graph"] for row in chosen}
        others = [row for row in board if rows[row]["graph"] not in measured]
        errors.append(float(np.abs(np.expm1(slopes[others] @ move - misses[others])).mean()))
    return errors


def table(fits: list[Any]) -> str:
    """A board is one source's rows on one accelerator, and starts from the fit without them."""
    lines = ["| Board and source | Rows | " + " | ".join(f"{n} measured" for n in COUNTS) + " |"]
    lines += ["|---|--:|" + "--:|" * len(COUNTS)]
    means, total = [], 0

    def add_line(name: str, size: int, errors: list[float]) -> None:
        lines.append(f"| {name} | {size} | " + " | ".join(f"{e:.1%}" for e in errors) + " |")

    for fit in fits:
        boards: dict[str, list[int]] = {}
        for index, row in enumerate(fit["rows"]):
            if "--cpu-only" not in row["options"]:
                boards.setdefault(f"{row['soc']}, {row['source']}", []).append(index)
        for name, board in boards.items():
            if len({fit["rows"][row]["graph"] for row in board}) >= LEAST_NETWORKS:
                means.append([statistics.mean(errors_after(fit, board, n)) for n in COUNTS])
                total += len(board)
                add_line(name, len(board), means[-1])
    add_line("Mean", total, [statistics.mean(column) for column in zip(*means, strict=True)])
    return "\n".join([*lines, ""])
