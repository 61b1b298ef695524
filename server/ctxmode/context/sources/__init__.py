"""Each module offers candidates from one source, and sees only the view that it is handed."""
