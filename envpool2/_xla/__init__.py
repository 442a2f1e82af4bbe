"""The pool inside JAX. Imported by the first `xla()`, so that envpool2 alone needs no JAX."""
