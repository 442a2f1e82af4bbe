"""The pool as Python calls it: the vector env, dm_env, inputs, results and rendering."""
