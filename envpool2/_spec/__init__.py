"""What a pool is before it runs: options, fields, seeds, parameters, and a family's part."""
