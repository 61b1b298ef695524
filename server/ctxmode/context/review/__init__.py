"""A review: the list of changed files, their diffs, and then what the changes bear on."""
