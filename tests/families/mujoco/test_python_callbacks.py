from support import run_script


def test_python_callbacks_serve_the_users_simulation_and_no_pool():
    run_script("""
        import mujoco

        def states():
            for task_id in ("Ant-v5", "WalkerWalk-v1", "Hopper-v5"):
                env = envpool2.make(task_id, num_envs=2, seed=0, params={"gravity": [0, 0, -20]})
                env.reset()
                for _ in range(15):
                    env.step(np.full(env.action_space.shape, 0.3))
                yield env.get_state().tobytes()

        expected, calls = list(states()), []
        model = mujoco.MjModel.from_xml_string(
            "<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>"
        )
        data = mujoco.MjData(model)
        for _ in range(2):  # A callback may be set again later.
            mujoco.set_mjcb_control(lambda *_: calls.append("control"))
            mujoco.set_mjcb_passive(lambda *_: calls.append("passive"))
            mujoco.set_mjcb_contactfilter(lambda *_: 1)
            assert list(states()) == expected and not calls
            mujoco.mj_step(model, data)
            assert sorted(calls) == ["control", "passive"]
            calls.clear()
        mujoco.set_mjcb_control(None)
        mujoco.mj_step(model, data)
        assert calls == ["passive"]
        mujoco.set_mjcb_passive(None)
        mujoco.set_mjcb_contactfilter(None)
    """)


def test_the_clock_times_the_users_simulation_and_no_pool():
    run_script("""
        import mujoco
        env = envpool2.make("Hopper-v5", num_envs=2)
        model = mujoco.MjModel.from_xml_string(
            "<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>"
        )
        data = mujoco.MjData(model)  # This starts the bindings' own clock.
        env.reset()
        mujoco.mj_step(model, data, 100)
        assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0

        readings = []
        mujoco.set_mjcb_time(lambda: readings.append(None) or 0.0)
        env.step(np.zeros(env.action_space.shape))
        assert not readings
        mujoco.mj_step(model, data)
        assert readings
        mujoco.set_mjcb_time(None)
    """)
