"""What are a city's streets like?"""
