"""Hands NumPy arrays to the program."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .diagnostics import InputError
from .program import AnyPath

Array: TypeAlias = NDArray[Any]
# One for each of the model's inputs, in order. A lone one needs no list.
Inputs: TypeAlias = Array | AnyPath | Sequence[Array | AnyPath]
Samples: TypeAlias = AnyPath | Iterable[Array | Sequence[Array]]


def dtype_named(name: str) -> np.dtype[Any]:
    return np.dtype(name.replace("fp", "float"))


def name_of(dtype: np.dtype[Any]) -> str:
    """As the program spells it."""
    kinds = {"i": "int", "u": "uint", "f": "fp"}
    if dtype.kind == "b":
        return "bool"
    if dtype.kind not in kinds or dtype.itemsize > 8:
        raise InputError.of(
            "bad-input", f"an array holds {dtype}", "give booleans, integers or floats"
        )
    return f"{kinds[dtype.kind]}{8 * dtype.itemsize}"


def arrays_of(sample: Array | Sequence[Array]) -> list[Array]:
    return [np.asarray(one) for one in (sample if isinstance(sample, list | tuple) else [sample])]


def save_inputs(inputs: Inputs, folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index, value in enumerate(inputs if isinstance(inputs, list | tuple) else [inputs]):
        if isinstance(value, str | os.PathLike):
            paths.append(os.path.abspath(value))
        else:
            # No input has such a name, which would claim the file.
            paths.append(str(folder / f"array at {index}.npy"))
            np.save(paths[-1], np.asarray(value), allow_pickle=False)
    return paths


def save_sample(sample: Array | Sequence[Array], number: int, folder: Path) -> None:
    """Lays a sample out as --calibrate reads it: a file, or a subfolder for several inputs."""
    arrays = list(sample) if isinstance(sample, list | tuple) else [sample]
    folder.mkdir(parents=True, exist_ok=True)
    if len(arrays) == 1:
        np.save(folder / f"{number}.npy", arrays[0], allow_pickle=False)
    else:
        save_inputs(arrays, folder / str(number))


def sample_folder(samples: Samples | None, scratch: str) -> AnyPath | None:
    if samples is None or isinstance(samples, str | os.PathLike):
        return samples
    folder = Path(scratch, "samples")
    for number, sample in enumerate(samples):
        save_sample(sample, number, folder)
    if not folder.exists():
        raise InputError.of("bad-input", "calibrate= has no samples", "give one or more")
    return folder
