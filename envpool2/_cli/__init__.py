"""The `envpool2` command."""

import ast
import os
import sys
from typing import Any

from absl import app, flags

from envpool2._cli.bench import bench
from envpool2._cli.record import record
from envpool2._registry.families import ids_of_either_kind, resolve
from envpool2._spec.names import unknown_name

_USAGE = """Usage:
  envpool2 list [TEXT]   the tasks, or those whose id has TEXT
  envpool2 show TASK     its spaces, options and defaults
  envpool2 bench TASK    its speed here, and the best num_envs, batch_size and num_threads
  envpool2 record TASK   a GIF or an MP4 of random actions"""

_OPTION = flags.DEFINE_multi_string("option", [], "name=value for make. May be repeated.")
_SECONDS = flags.DEFINE_float("seconds", 0.3, "bench: for each setting.", lower_bound=0.001)
_OUTPUT = flags.DEFINE_string("output", None, "record: a .gif or .mp4 file. By default TASK.gif.")
_STEPS = flags.DEFINE_integer("steps", 200, "record: how many steps.", lower_bound=1)


def run() -> None:
    app.run(_main, flags_parser=_parse_flags)


def _parse_flags(argv: list[str]) -> list[str]:
    # absl's own --help would describe the launcher script, which has no flags.
    if {"-h", "--help"} & set(argv):
        print(f"{_USAGE}\n{flags.FLAGS.module_help(__name__).replace(f'{__name__}:', 'Flags:')}")
        sys.exit(0)
    return app.parse_flags_with_usage(argv)


def _main(argv: list[str]) -> None:
    try:
        match argv[1:]:
            case ["list", *text] if len(text) <= 1:
                _list("".join(text))
            case ["show", task_id]:
                _show(task_id)
            case ["bench", task_id]:
                bench(task_id, _options(), _SECONDS.value)
            case ["record", task_id]:
                record(task_id, _options(), _OUTPUT.value, _STEPS.value)
            case _:
                sys.exit(_USAGE)
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, ImportError, RuntimeError, MemoryError, OSError) as error:
        sys.exit(f"envpool2: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _options() -> dict[str, Any]:
    options = {}
    for given in _OPTION.value:
        name, equals, text = given.partition("=")
        if not equals:
            raise ValueError(f"--option takes name=value, got {given!r}")
        try:
            options[name] = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        except (ValueError, SyntaxError):
            options[name] = text
    if "env_type" in options:
        raise ValueError("--option takes no env_type: the command always uses the Gymnasium one")
    return options


def _list(text: str) -> None:
    task_ids = ids_of_either_kind()
    matching = [task_id for task_id in task_ids if text.lower() in task_id.lower()]
    if not matching:
        raise ValueError(unknown_name("task", text, task_ids))
    print("\n".join(matching))


def _show(task_id: str) -> None:
    spec = resolve(task_id, _options())
    facts = {
        "observation": spec.single_observation_space,
        "action": spec.single_action_space,
        "max_episode_steps": spec.max_episode_steps,
        "reward_threshold": spec.reward_threshold,
        "saved state": f"{spec.state_bytes:,} bytes" if spec.state_bytes else None,
    }
    sections = {
        task_id: {name: str(value) for name, value in facts.items()},
        "agents": {
            name: f"observes {spec.observation_spaces[name]}, acts in {spec.action_spaces[name]}"
            for name in spec.agents
        },
        "options": {name: repr(value) for name, value in spec.options.items()},
        "reset options": {name: repr(value) for name, value in spec.reset_options.items()},
        "info": {field.path: f"{field.dtype} {field.shape}" for field in spec.info_fields},
        "parameters": {name: f"shape {space.shape}" for name, space in spec.param_spec.items()},
        "fields": {
            name: f"{space.dtype} {space.shape}" + ", writable" * (name in spec.state.writable)
            for name, space in spec.field_spec.items()
        },
    }
    for title, rows in sections.items():
        if rows:
            width = max(map(len, rows))
            lines = (f"  {name:{width}}  {' '.join(text.split())}" for name, text in rows.items())
            print(title, *lines, sep="\n")
