"""Git's plumbing, run so that a repository can make it do nothing else."""
