"""Records arithmetic on vectors of doubles, and compiles it. Nothing here knows of physics."""
