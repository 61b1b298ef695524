"""What changed in each file and when, function by function."""
