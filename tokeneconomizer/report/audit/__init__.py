"""`te audit` and `te report`: where the effective tokens went.

cost/ works out the bill. result.py ranks its parts, and advice.py what to do. text.py and page.py
show them, both from the tables and sentences of views.py.
"""
