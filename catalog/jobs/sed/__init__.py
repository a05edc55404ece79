"""`fit sed` and `compare-lines`."""
