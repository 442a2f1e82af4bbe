"""EnvPool's `render`: one array of frames, and a window only when it is called."""

from typing import Any

import numpy as np

from envpool2._host.inputs import env_id_array
from envpool2._host.rendering import PoolRenderer
from envpool2._host.vector_env import PoolEnv, host_pool
from envpool2._registry.families import resolve
from envpool2._spec.translation import Translation

_USUAL_CAMERA = -1


class EnvPoolRenderer:
    def __init__(self, translation: Translation, options: dict[str, Any]) -> None:
        self._translation = translation
        self._mode = options["render_mode"]
        self._env_id = options["render_env_id"]
        self._camera = options["render_camera_id"]
        self._size = {"height": options["render_height"], "width": options["render_width"]}
        self._renderers: dict[int, PoolRenderer] = {}

    def render(self, env: PoolEnv, ids: np.ndarray | None, camera: int | None) -> np.ndarray | None:
        if self._mode is None:
            raise RuntimeError('render needs render_mode="rgb_array" or "human" at make')
        ids = env_id_array([self._env_id] if ids is None else ids)
        frames = self._renderer(self._camera if camera is None else camera).render(
            host_pool(env), ids
        )
        if frames is None:
            return None
        if not frames:
            return np.empty((0, *self._size.values(), 3), np.uint8)
        pictures = np.stack(frames)
        for axis, size in enumerate(self._size.values(), start=1):
            drawn = pictures.shape[axis]
            if size not in (0, drawn):
                pictures = pictures.take((2 * np.arange(size) + 1) * drawn // (2 * size), axis)
        return pictures

    def close(self) -> None:
        while self._renderers:
            self._renderers.popitem()[1].close()

    def _renderer(self, camera: int) -> PoolRenderer:
        camera = camera if self._translation.has_camera else _USUAL_CAMERA
        if camera not in self._renderers:
            options = self._translation.native_options() | {"render_mode": self._mode}
            if self._translation.has_camera:
                options |= {name: size for name, size in self._size.items() if size}
            if camera != _USUAL_CAMERA:
                options["camera_id"] = camera
            self._renderers[camera] = PoolRenderer(resolve(self._translation.native_id, options))
        return self._renderers[camera]
