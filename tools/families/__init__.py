"""How a family is built, where that is more than compiling its folder once."""
