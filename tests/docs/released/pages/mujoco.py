import numpy as np

import envpool2

env = envpool2.make("Ant-v5", num_envs=32, healthy_z_range=(0.3, 1.0))

masses = env.get_params()["body_mass"]  # (num_envs, nbody)
env.set_params({"body_mass": masses * np.linspace(0.8, 1.2, 32)[:, None]})
