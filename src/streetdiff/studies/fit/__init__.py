"""How would a proposed layout fit its place?"""
