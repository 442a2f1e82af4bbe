"""Build support. Not part of the installed package."""
