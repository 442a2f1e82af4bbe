"""EnvPool's `from_pixels` and `frame_stack`, which its families on MuJoCo share."""

import dataclasses
from typing import Any, ClassVar

import numpy as np

from envpool2._spec.arguments import check_integer
from envpool2._spec.fields import Field
from envpool2._spec.translation import NO_LIMIT, Translation, bounded, unbounded


class PhysicsTranslation(Translation):
    """A subclass translates the task itself, in the methods named `_task_...`."""

    has_camera = True
    pixel_defaults: ClassVar = {"render_width": 84, "render_height": 84, "render_camera_id": -1}

    def native_options(self) -> dict[str, Any]:
        options = self._task_options()
        if check_integer("frame_stack", self.config["frame_stack"], 1, NO_LIMIT) > 1:
            options["frame_stack"] = self.config["frame_stack"]
        if not self.from_pixels:
            return options
        camera = self.config["render_camera_id"]
        return options | {
            "from_pixels": True,
            "width": self.config["render_width"],
            "height": self.config["render_height"],
            "camera_id": self._usual_camera() if camera == -1 else camera,
        }

    def _observation_fields(self) -> list[Field]:
        depth = self.config["frame_stack"]
        if self.from_pixels:
            shape = 3 * depth, self.config["render_height"], self.config["render_width"]
            return [bounded(unbounded("pixels", np.uint8, *shape), 0, 255)]
        fields = self._task_fields(self._unstacked_fields())
        if depth == 1:
            return fields
        return [dataclasses.replace(field, shape=(depth, *field.shape)) for field in fields]

    def _observation(self, xp: Any, obs: Any) -> Any:
        if not self.from_pixels:
            return self._task_observation(xp, obs)
        # Channels come first, and those of a stack's frames follow each other.
        return xp.moveaxis(obs, -1, -3).copy().reshape(len(obs), *self.observation_fields[0].shape)

    def _unstacked_fields(self) -> list[Field]:
        first_axis = int(self.config["frame_stack"] > 1)
        return [
            dataclasses.replace(field, shape=field.shape[first_axis:])
            for field in self.native.observation.fields
        ]

    def _usual_camera(self) -> int:
        """The `camera_id` for EnvPool's -1."""
        return -1

    def _task_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def _task_fields(self, native: list[Field]) -> list[Field]:
        """Both are those of one frame."""
        raise NotImplementedError

    def _task_observation(self, xp: Any, obs: Any) -> Any:
        """It has an axis of frames after the envs', if they are stacked."""
        raise NotImplementedError
