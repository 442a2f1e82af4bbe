"""Reads what a picture needs from the bytes that the simulators save."""

import numpy as np

GENERATOR = np.dtype([("state", "V16"), ("inc", "V16"), ("uinteger", "<u4"), ("has_uint32", "u1")])
BODY = np.dtype(
    [
        ("centre", "<f4", 2),
        ("angle", "<f4"),
        ("velocity", "<f4", 2),
        ("spin", "<f4"),
        ("rest", "V5"),
    ]
)
_WHEEL = np.dtype([("spin", "<f8"), ("phase", "<f8"), ("tiles_touched", "<u2")])
_RACE = np.dtype(
    [
        ("road", "u1", (3, 3)),
        ("field", "u1", 3),
        ("grass", "u1", 3),
        ("seconds", "<f8"),
        ("shown_score", "<f8"),
        ("score", "<f8"),
        ("rest", "V18"),
        ("wheels", _WHEEL, 4),
    ]
)


def read_legged(snapshot: np.ndarray, num_bodies: int) -> np.void:
    own_bytes = {3: 59, 5: 107}[num_bodies]
    return _read(snapshot, [("own", f"V{own_bytes}"), ("bodies", BODY, num_bodies)])


def read_race(snapshot: np.ndarray, num_tiles: int) -> np.void:
    return _read(snapshot, [("race", _RACE), ("tiles", "u1", num_tiles), ("bodies", BODY, 5)])


def generator_of(saved: bytes) -> np.random.Generator:
    fields = np.frombuffer(saved, GENERATOR)[0]
    bits = np.random.PCG64()
    bits.state = {
        "bit_generator": "PCG64",
        "state": {
            "state": int.from_bytes(fields["state"].tobytes(), "little"),
            "inc": int.from_bytes(fields["inc"].tobytes(), "little"),
        },
        "has_uint32": int(fields["has_uint32"]),
        "uinteger": int(fields["uinteger"]),
    }
    return np.random.Generator(bits)


def _read(snapshot: np.ndarray, fields: list[tuple]) -> np.void:
    return np.frombuffer(snapshot.tobytes(), fields, count=1, offset=2 * GENERATOR.itemsize)[0]
