"""Assembly: a pure function from a request and the state of the workspace to an answer."""
