"""Simulates neural networks on MediaTek Genio and TI Jacinto SoCs."""

from .commands import (
    asm,
    calibrate,
    compare,
    compile,
    debug,
    diagnostic_codes,
    diff,
    disasm,
    generate,
    inspect,
    operators,
    optimize,
    probe,
    quantize,
    run,
    socs,
    traffic,
    validate,
    workload,
)
from .diagnostics import Diagnostic, Error, InputError, NpusimWarning, Rejected
from .interpreter import Interpreter, load_delegate
from .program import Report, option_table, version
from .result import Result
from .session import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    SessionOptions,
    get_available_providers,
)
from .streams import Stage, StreamBuilder
from .sweeps import sweep

__all__ = [
    "Diagnostic",
    "Error",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InputError",
    "Interpreter",
    "NodeArg",
    "NpusimWarning",
    "Rejected",
    "Report",
    "Result",
    "SessionOptions",
    "Stage",
    "StreamBuilder",
    "asm",
    "calibrate",
    "compare",
    "compile",
    "debug",
    "diagnostic_codes",
    "diff",
    "disasm",
    "generate",
    "get_available_providers",
    "inspect",
    "load_delegate",
    "operators",
    "optimize",
    "option_table",
    "probe",
    "quantize",
    "run",
    "socs",
    "sweep",
    "traffic",
    "validate",
    "version",
    "workload",
]
