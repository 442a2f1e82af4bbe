"""The games of two common benchmarks, and scores relative to a human's.

The scores are those for starts with up to 30 no-ops in Wang et al., "Dueling Network Architectures
for Deep Reinforcement Learning" (ICML 2016). The 26 games are those of Kaiser et al., "Model-Based
Reinforcement Learning for Atari" (ICLR 2020).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._spec.names import unknown_name

__all__ = ["ATARI_57", "ATARI_100K", "human_normalized"]

_RANDOM_AND_HUMAN = {
    "Alien": (227.8, 7127.7),
    "Amidar": (5.8, 1719.5),
    "Assault": (222.4, 742.0),
    "Asterix": (210.0, 8503.3),
    "Asteroids": (719.1, 47388.7),
    "Atlantis": (12850.0, 29028.1),
    "BankHeist": (14.2, 753.1),
    "BattleZone": (2360.0, 37187.5),
    "BeamRider": (363.9, 16926.5),
    "Berzerk": (123.7, 2630.4),
    "Bowling": (23.1, 160.7),
    "Boxing": (0.1, 12.1),
    "Breakout": (1.7, 30.5),
    "Centipede": (2090.9, 12017.0),
    "ChopperCommand": (811.0, 7387.8),
    "CrazyClimber": (10780.5, 35829.4),
    "Defender": (2874.5, 18688.9),
    "DemonAttack": (152.1, 1971.0),
    "DoubleDunk": (-18.6, -16.4),
    "Enduro": (0.0, 860.5),
    "FishingDerby": (-91.7, -38.7),
    "Freeway": (0.0, 29.6),
    "Frostbite": (65.2, 4334.7),
    "Gopher": (257.6, 2412.5),
    "Gravitar": (173.0, 3351.4),
    "Hero": (1027.0, 30826.4),
    "IceHockey": (-11.2, 0.9),
    "Jamesbond": (29.0, 302.8),
    "Kangaroo": (52.0, 3035.0),
    "Krull": (1598.0, 2665.5),
    "KungFuMaster": (258.5, 22736.3),
    "MontezumaRevenge": (0.0, 4753.3),
    "MsPacman": (307.3, 6951.6),
    "NameThisGame": (2292.3, 8049.0),
    "Phoenix": (761.4, 7242.6),
    "Pitfall": (-229.4, 6463.7),
    "Pong": (-20.7, 14.6),
    "PrivateEye": (24.9, 69571.3),
    "Qbert": (163.9, 13455.0),
    "Riverraid": (1338.5, 17118.0),
    "RoadRunner": (11.5, 7845.0),
    "Robotank": (2.2, 11.9),
    "Seaquest": (68.4, 42054.7),
    "Skiing": (-17098.1, -4336.9),
    "Solaris": (1236.3, 12326.7),
    "SpaceInvaders": (148.0, 1668.7),
    "StarGunner": (664.0, 10250.0),
    "Surround": (-10.0, 6.5),
    "Tennis": (-23.8, -8.3),
    "TimePilot": (3568.0, 5229.2),
    "Tutankham": (11.4, 167.6),
    "UpNDown": (533.4, 11693.2),
    "Venture": (0.0, 1187.5),
    "VideoPinball": (16256.9, 17667.9),
    "WizardOfWor": (563.5, 4756.5),
    "YarsRevenge": (3092.9, 54576.9),
    "Zaxxon": (32.5, 9173.3),
}
_OF_100K = """
    Alien Amidar Assault Asterix BankHeist BattleZone Boxing Breakout ChopperCommand CrazyClimber
    DemonAttack Freeway Frostbite Gopher Hero Jamesbond Kangaroo Krull KungFuMaster MsPacman Pong
    PrivateEye Qbert RoadRunner Seaquest UpNDown
"""

ATARI_57 = tuple(f"ALE/{game}-v5" for game in _RANDOM_AND_HUMAN)
ATARI_100K = tuple(f"ALE/{game}-v5" for game in _OF_100K.split())


def human_normalized(task_id: str | Sequence[str], score: Any) -> Any:
    """0 for the score of random play and 1 for a human's, in NumPy or JAX as `score` is.

    With several ids, the last axis of `score` has an entry for each.
    """
    ids = [task_id] if isinstance(task_id, str) else task_id
    random, human = np.reshape([_baselines(each) for each in ids], (-1, 2)).T
    if isinstance(task_id, str):
        random, human = random.item(), human.item()
    elif np.shape(score)[-1:] != random.shape:
        raise ValueError(
            f"score must have a last axis of {len(ids)}, one for each id, got {np.shape(score)}"
        )
    score = np.asarray(score) if isinstance(score, Sequence) else score
    return (score - random) / (human - random)


def _baselines(task_id: str) -> tuple[float, float]:
    game = task_id.removeprefix("ALE/").removesuffix("-v5")
    if game not in _RANDOM_AND_HUMAN:
        raise ValueError(unknown_name("game with published scores", task_id, ATARI_57))
    return _RANDOM_AND_HUMAN[game]
