"""Skills, and who receives them."""
