"""Optional packages that several parts need, with the way to install them."""

from typing import Any


def import_pygame() -> Any:
    try:
        import pygame
    except ImportError:
        raise ImportError('rendering needs pygame: pip install ".[render]"') from None
    return pygame
