"""The learned rankers. Each module measures signals, and a small network weighs them."""
