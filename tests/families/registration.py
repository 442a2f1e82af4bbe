import gymnasium

import envpool2


def assert_registered_as_in_gymnasium(task_id):
    ours, theirs = envpool2.make_spec(task_id), gymnasium.spec(task_id)
    assert ours.max_episode_steps == theirs.max_episode_steps
    assert ours.reward_threshold == theirs.reward_threshold
    assert theirs.kwargs.items() <= ours.options.items()
