"""What follows from rates and descriptions."""
