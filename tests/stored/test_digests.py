"""The digest of a task's options is part of the stored format, so it may never change."""

import hashlib

import pytest

import envpool2
from envpool2._registry.families import resolve
from envpool2._spec.identity import Identity


def digest_of(text):
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")


def test_no_option_at_its_default_is_in_the_digest():
    for task_id in envpool2.list_all_envs():
        spec = resolve(task_id, {})
        if spec.task.option_defaults() is not None:  # A plugin need not declare them.
            assert spec.identity().digest() == digest_of("{}"), task_id


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ((0.5, float("inf")), "[0.5, Infinity]"),
        (b"\0\xff", '{"bytes": "00ff"}'),
        ({"b": None, "a": "é"}, '{"a": "\\u00e9", "b": null}'),
        (1.0, "1.0"),
    ],
)
def test_the_text_that_is_digested(value, text):
    identity = Identity({"same": 2, "option": value}, {"same": 2, "option": 1})
    assert identity.digest() == digest_of(f'{{"option": {text}}}')


def test_format_1_digests_leave_out_only_options_at_their_defaults():
    identity = Identity({"a": 1, "b": 5, "c": 3, "d": 4}, {"a": 1, "b": 2, "c": 3, "d": 4})
    texts = ['"a": 1, "b": 5, "c": 3, "d": 4', '"b": 5, "c": 3, "d": 4', '"a": 1, "b": 5, "d": 4']
    texts += ['"a": 1, "b": 5', '"a": 1, "b": 5, "c": 3']
    assert identity.format_1_digests() == [digest_of(f"{{{text}}}") for text in texts]
