"""What an equation is made of."""
