"""What all figures share: their style, their panels and their labels."""
