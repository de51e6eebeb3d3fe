"""How do the districts of one city differ?"""
