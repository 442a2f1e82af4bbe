"""The SIMD engine: MuJoCo's physics with one env in each lane of a vector register.

`physics` states MuJoCo's equations in Python. Running them once for a model, on values that record
what is done to them, gives a program for that model alone. `codegen` turns it into machine code.
"""
