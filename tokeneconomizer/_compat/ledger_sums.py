from tokeneconomizer.ledger.sums import GROUPS

QUARTER = GROUPS["quarter"]
