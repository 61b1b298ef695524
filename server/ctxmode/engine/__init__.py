"""What lives between requests: folders, buffers and settings. Front ends all use one Engine."""
