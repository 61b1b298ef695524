"""What outlives a process: the content-addressed cache, segment files and change times."""
