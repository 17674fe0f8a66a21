"""One module for each file format. `base.py` has their interface, and `registry.py` the list."""
