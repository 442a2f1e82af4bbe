"""EnvPool's interface on envpool2's pools: `import envpool2.compat as envpool`."""

from envpool2.compat._ids import list_all_envs
from envpool2.compat._make import make, make_dm, make_gym, make_gymnasium, make_spec

__all__ = ["list_all_envs", "make", "make_dm", "make_gym", "make_gymnasium", "make_spec"]
