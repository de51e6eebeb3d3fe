"""What the app does in other processes. Each task takes plain values, and gives plain values."""
