import json
import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pytest
from pydantic import FiniteFloat

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.io.store.records import RecordKind

KIND = RecordKind("fit", "fit it again")


@dataclass(frozen=True)
class Part:
    weights: Floats
    counts: Ints
    bounds: tuple[float, float]


@dataclass(frozen=True)
class Fit:
    speed: Literal["slow", "fast"]
    rate: FiniteFloat
    auc: float
    p: float | None
    parts: dict[str, Part | list[float]]


@pytest.fixture
def saved(tmp_path):
    part = Part(np.array([[1.5, np.nan]]), np.arange(2), (0.1, math.nan))
    fit = Fit("slow", 20.0, math.nan, None, {"a": part, "b": [math.nan]})
    KIND.write(fit, tmp_path / "fit.json")
    return tmp_path / "fit.json"


def test_a_record_comes_back_with_its_arrays_and_missing_numbers(saved):
    assert "NaN" not in saved.read_text()
    fit = KIND.read(saved, Fit)
    assert (fit.speed, fit.rate, fit.p) == ("slow", 20.0, None)
    np.testing.assert_array_equal(fit.parts["a"].weights, [[1.5, np.nan]])
    assert fit.parts["a"].counts.dtype == np.int64
    np.testing.assert_array_equal(
        [fit.auc, *fit.parts["a"].bounds, *fit.parts["b"]], [np.nan, 0.1, np.nan, np.nan]
    )


def test_migrations_run_in_order_from_the_stored_version(saved):
    doubled = replace(KIND, migrations=(lambda old: old | {"rate": old["rate"] * 2},))
    third = replace(
        KIND, migrations=(*doubled.migrations, lambda old: old | {"rate": old["rate"] + 1})
    )
    assert third.read(saved, Fit).rate == 41
    doubled.write(doubled.read(saved, Fit), saved)
    assert third.read(saved, Fit).rate == 41
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        KIND.read(saved, Fit)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"speed": "slwo"}, "speed is 'slwo'.*'slow' or 'fast'.*fit it again"),
        ({"rate": None}, "rate is 'nan'.*finite"),
        ({"parts": {"a": {"weights": [[1], [1, 2]]}}}, r"damaged \(parts.a"),
        ({"format_version": 0}, "no format version 0"),
        ({"format_version": "1"}, "not written by ilpmine"),
        ({"kind": "result"}, "holds a saved result; a saved fit is needed"),
    ],
)
def test_damage_is_named(saved, change, message):
    saved.write_text(json.dumps(json.loads(saved.read_text()) | change))
    with pytest.raises(InputError, match=message):
        KIND.read(saved, Fit)


def test_arrays_come_back_and_every_truncation_or_flipped_byte_is_an_input_error(tmp_path):
    path = tmp_path / "fit.npz"
    KIND.write_arrays({"x": np.arange(50.0)}, path, compress=True)
    assert KIND.read_arrays(path)["x"].tolist() == list(range(50))
    whole = path.read_bytes()
    flipped = whole[:250] + bytes([whole[250] ^ 255]) + whole[251:]
    for damaged in [flipped, *(whole[:size] for size in range(0, len(whole), 37))]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            KIND.read_arrays(path)
