"""MuJoCo's equations, as its Computation chapter gives them, for one env."""
