"""Turns what a user gives as a model into the bytes of a compiled one."""

import os
from typing import Any

import numpy as np

from envpool2.sim.mujoco.library import import_bindings, load_plugins

# What MuJoCo-v0 simulates if it is given no model. Saved states rely on it staying as it is.
_PENDULUM = """
<mujoco model="pendulum">
  <worldbody>
    <light pos="0 -1 2"/>
    <geom type="plane" size="1 1 0.1" rgba="0.3 0.4 0.5 1"/>
    <body name="rod" pos="0 0 0.7">
      <joint name="hinge" axis="0 1 0" damping="0.05"/>
      <geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.03" rgba="0.9 0.6 0.2 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hinge" ctrlrange="-2 2"/>
  </actuator>
</mujoco>
"""


class CompiledModel(bytes):
    """What mj_saveModel writes. It is too long to print, and is pickled as plain bytes."""

    def load(self) -> Any:
        return import_bindings().MjModel.from_binary_path("model.mjb", {"model.mjb": bytes(self)})

    def __repr__(self) -> str:
        return f"<a compiled model of {len(self):,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


def compile_model(xml_file: Any, model: Any) -> CompiledModel:
    if xml_file is not None and model is not None:
        raise TypeError("MuJoCo-v0 takes either xml_file or model, not both")
    load_plugins()
    if isinstance(model, bytes):
        return CompiledModel(model)
    mujoco = import_bindings()
    if xml_file is not None:
        model = _read(xml_file)
    elif model is None:
        model = mujoco.MjModel.from_xml_string(_PENDULUM)
    elif isinstance(model, mujoco.MjSpec):
        model = model.copy().compile()  # Compiling may change a spec.
    elif not isinstance(model, mujoco.MjModel):
        raise TypeError(
            f"model must be a mujoco.MjModel or MjSpec, got {type(model).__name__}. "
            "For a file use xml_file, and for text mujoco.MjSpec.from_string"
        )
    saved = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, buffer=saved)
    return CompiledModel(saved.data)


def _read(xml_file: Any) -> Any:
    if not isinstance(xml_file, str):
        raise TypeError(f"xml_file must be a string or a path, got {xml_file!r}")
    path, mujoco = os.path.abspath(os.path.expanduser(xml_file)), import_bindings()
    if not os.path.isfile(path):
        raise ValueError(f"cannot load the model {path}: there is no such file")
    try:
        if path.lower().endswith(".mjb"):
            return mujoco.MjModel.from_binary_path(path)
        # Not from_xml_path, which would replace the process's last loaded model.
        return mujoco.MjSpec.from_file(path).compile()
    except (ValueError, mujoco.FatalError) as error:
        raise ValueError(f"cannot load the model {path}: {error}") from None
