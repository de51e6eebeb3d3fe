"""Which cities are most like one city?"""
