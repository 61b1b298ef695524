"""The user's settings, a workspace's, and which folder is the workspace."""
