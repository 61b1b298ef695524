"""The Language Server Protocol front end. The only package that imports pygls."""
