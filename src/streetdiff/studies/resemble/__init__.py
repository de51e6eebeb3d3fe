"""Which parts of one city look like some other cities?"""
