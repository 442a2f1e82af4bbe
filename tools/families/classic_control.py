"""Classic control is vectorised across envs."""

from tools.native_build import Library, for_each_instruction_set


def libraries(plain: Library) -> list[Library]:
    return for_each_instruction_set(plain)
