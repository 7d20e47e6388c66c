"""The example studies of `haulout demo`."""
