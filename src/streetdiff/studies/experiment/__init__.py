"""How do the rates move as a setting varies?"""
