SCRIPT = """
"""
