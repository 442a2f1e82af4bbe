"""Optional packages, and the way to install them."""

import shlex
import sys
from typing import Any

# The extras of pyproject.toml. Advice names their packages, since envpool2 itself is on no index.
PACKAGES = {
    "atari": ["ale-py==0.12.1"],
    "brax": ["brax>=0.14"],
    "dm": ["dm-env>=1.6"],
    "dmc": ["mujoco==4.2.0", "llvmlite>=0.50", "dm-env>=1.6", "dm-control==1.0.54"],
    "gymnax": ["gymnax>=1.1"],
    "jaxmarl": ["jaxmarl>=0.2"],
    "mamujoco": ["mujoco==4.2.0", "llvmlite>=0.50", "gymnasium-robotics==1.4.2"],
    "metaworld": ["mujoco==4.2.0", "llvmlite>=0.50", "pip>=23"],
    "mpe": ["mpe2==1.2.0"],
    "mujoco": ["mujoco==4.2.0", "llvmlite>=0.50"],
    "pettingzoo": ["pettingzoo>=1.28"],
    "pgx": ["pgx>=2.6"],
    "render": ["pygame-ce>=2.5", "imageio>=2.30", "imageio-ffmpeg>=0.5", "moviepy>=2.0"],
    "sb3": ["stable-baselines3>=2.7"],
}


def install_command(extra: str) -> str:
    packages = PACKAGES[extra]
    if extra == "dmc" and sys.version_info >= (3, 13):
        # One of dm-control's dependencies has no wheel there, and a pool needs only its models.
        *others, models = packages
        return f"{shlex.join(['pip', 'install', *others])} && pip install --no-deps {models}"
    return shlex.join(["pip", "install", *packages])


def import_pygame() -> Any:
    try:
        import pygame
    except ImportError:
        raise ImportError(f"rendering needs pygame: {install_command('render')}") from None
    return pygame


def import_pettingzoo(purpose: str) -> Any:
    try:
        import pettingzoo
    except ImportError:
        raise ImportError(f"{purpose} needs PettingZoo: {install_command('pettingzoo')}") from None
    return pettingzoo
