"""The client of local models. `chain.ask` is the way in."""
