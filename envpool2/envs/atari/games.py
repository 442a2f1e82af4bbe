"""The single-player games and their ids, as the library declares them."""

from envpool2.envs.atari import FAMILY

GAME_OF: dict[str, str] = {each: FAMILY.attributes(each)["game"] for each in FAMILY.task_ids()}
GAMES = tuple(sorted(set(GAME_OF.values())))
_ALE_IDS = {game: each for each, game in GAME_OF.items() if each.startswith("ALE/")}
_ENVPOOL_IDS = {game: each for each, game in GAME_OF.items() if not each.startswith("ALE/")}


def ale_id(game: str) -> str:
    return _ALE_IDS[game]


def envpool_id(game: str) -> str:
    return _ENVPOOL_IDS[game]
