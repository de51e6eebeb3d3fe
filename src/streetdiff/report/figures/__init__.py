"""All that draws with Matplotlib. It is slow to import, so the rest imports this late."""
