"""How much agents may spend, and how many may work at once."""
