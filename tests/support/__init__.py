"""What the tests share: a git repository to edit, and an editor that speaks LSP."""
