"""What is said of the parts of one city: its districts, its new streets, its likenesses."""
