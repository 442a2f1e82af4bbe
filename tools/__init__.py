"""What builds the package, its docs and their pictures. Not part of the installed package."""
