"""What all clients of one process share: the indexes, the stores and every cache."""
