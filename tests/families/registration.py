"""What Gymnasium's registry says of its tasks."""

import gymnasium

import envpool2


def gymnasium_ids(package):
    """The ids of the envs in that subpackage of gymnasium.envs."""
    return [
        task_id
        for task_id, spec in gymnasium.registry.items()
        if str(spec.entry_point).startswith(f"gymnasium.envs.{package}.")
    ]


def assert_registered_as_in_gymnasium(task_id):
    ours, theirs = envpool2.make_spec(task_id), gymnasium.spec(task_id)
    assert ours.max_episode_steps == theirs.max_episode_steps
    assert ours.reward_threshold == theirs.reward_threshold
    assert theirs.kwargs.items() <= ours.options.items()
