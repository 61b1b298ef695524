"""Works out which definition a name means, from imports, receivers and proximity."""
