import re

from harness import ROOT

LAYERS = ["support", "soc_configs", "firmware", "models", "host"]
OPTION_LISTS = {"file_options.cpp", "study_file.cpp", "workload_file.cpp"}
FAMILY_OPTIONS = r"file_options\(\) const override \{.*?\}\};"
# Every hyphenated word in quotes is taken for a code, except these.
NOT_CODES = {"ncc-tflite", "per-channel", "per-tensor", "tidl-options", "tidl-sdks"}
NOT_CODES |= {"tidl-messages", "neuron-messages", "cpu-only", "ppm-max-value"}
HYPHENATED = r'"([a-z][a-z0-9]*(?:-[a-z0-9]+)+)"'
RAISERS = r"InputError[({]|Rejection[({]|Severity::\w+,|findings_\.add\(|refuse\((?:found, )?"
RAISED = rf'(?:{RAISERS})\s*"([a-z]+)",'
WITH_A_FIX = r'\{"([a-z]+)",\s*"[^"]* [^"]*"\}'
CODE_TABLES = {"fault.cpp", "command_checks.cpp"}


def codes_in_the_program():
    codes = set()
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*")):
        if path.suffix in (".cpp", ".h"):
            patterns = [HYPHENATED] * (path.name not in OPTION_LISTS) + [RAISED]
            patterns += [WITH_A_FIX] * (path.name in CODE_TABLES)
            text = re.sub(FAMILY_OPTIONS, "", path.read_text(), flags=re.S)
            codes.update(*(re.findall(pattern, text) for pattern in patterns))
    return codes - NOT_CODES


def test_the_table_has_each_code_once():
    documented = re.findall(
        r"^\| `([^`]+)` \|", (ROOT / "docs/reference/diagnostics.md").read_text(), re.M
    )
    assert sorted(documented) == sorted(codes_in_the_program())
