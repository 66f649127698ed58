"""`te audit` and `te report`: where the effective tokens went.

The ledger says what each request cost (requests.py). Transcripts say what was in its context
(walk.py, outputs.py), and carry.py shares the cost out. result.py ranks it; text.py, data.py and
page.py show it.
"""
