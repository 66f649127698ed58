"""Host event in, reply and ledger records out, behind one error boundary."""
