"""The table of methods, and the queue that runs them."""
