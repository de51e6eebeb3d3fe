"""How often can each two cities be told apart, and why?"""
