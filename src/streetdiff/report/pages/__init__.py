"""The pages of those kinds whose findings and page are too much for one module."""
