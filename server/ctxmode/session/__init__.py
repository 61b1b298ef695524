"""One client: its folders, buffers and cursor, and the snapshots that are taken of them."""
