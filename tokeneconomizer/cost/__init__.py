"""What each thing in a context cost, and what it would have cost under another policy.

A transcript becomes a `trace`: its requests, and the size of all that came between them (`tracing`,
`sizing`, `results`). The index keeps each trace (`deriving`, `history`). `pricing` shares the
ledger's cost of each request among what it carried, and `replay` runs the requests again under a
profile. `bill` adds it all up, from `shares` that the index keeps too.
"""
