"""Do the rates go with the user's own data about the places?"""
