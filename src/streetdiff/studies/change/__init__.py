"""What changed in one city between dates?"""
