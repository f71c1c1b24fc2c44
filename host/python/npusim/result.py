"""What a command found, and how a prompt and a notebook show it."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

from .arrays import Array
from .diagnostics import Diagnostic
from .program import Report


@dataclass(frozen=True, repr=False)
class Result:
    """`result[key]` is `result.report[key]`, and `text` is what the program printed."""

    report: Report
    outputs: list[Array] = field(default_factory=list)
    text: str = field(default="", compare=False)

    def __getitem__(self, key: str) -> Any:
        return self.report[key]

    @property
    def latency_ms(self) -> float | None:
        return self.report.get("latency_ms")

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return Diagnostic.all_in(self.report)

    def __repr__(self) -> str:
        facts = {key: self.report.get(key) for key in ("soc", "latency_ms", "decode_tps")}
        facts["outputs"] = [array.shape for array in self.outputs]
        facts["diagnostics"] = list(dict.fromkeys(found.code for found in self.diagnostics))
        shown = (
            f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v!r}" for k, v in facts.items() if v
        )
        return f"Result({', '.join(shown)})"

    def _repr_html_(self) -> str:
        # Jupyter typesets what lies between dollar signs, except in <pre> and <code>.
        items = "".join(
            f"<li>{found.severity} <code>{escape(str(found))}</code></li>"
            for found in self.diagnostics
        )
        return f"<pre>{escape(self.text or repr(self))}</pre><ul>{items}</ul>"
