"""The learned rankers. Each module measures features, and a small network weighs them."""
