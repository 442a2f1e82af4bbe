"""examples/pong.py trains."""

from support import each_version_of_example, run_script


@each_version_of_example("pong.py", "ppo_learner.py")
def test_one_update_steps_the_envs_and_moves_every_weight(folder):
    run_script(f"""
        sys.path.insert(0, {str(folder)!r})
        import jax, pong
        env = envpool2.make("Pong-v5", num_envs=2)
        trainer = pong.Trainer(env, updates=1, rollout_steps=4, seed=0)
        before = jax.tree.leaves(trainer.agent[0])
        loss, _ = trainer.update()
        assert np.isfinite(loss)
        for old, new in zip(before, jax.tree.leaves(trainer.agent[0]), strict=True):
            assert np.isfinite(new).all() and (old != new).any()
        assert env.step([0, 0])[-1]["elapsed_step"].tolist() == [5, 5]
    """)
