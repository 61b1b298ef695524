"""The Model Context Protocol front end, for agents. The only package that imports the SDK."""
