"""Do the paper's published rates and claims hold?"""
