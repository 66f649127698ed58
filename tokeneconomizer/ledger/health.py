"""The ledger's state at a glance, from the index: quick however long the ledger is."""

from tokeneconomizer.ledger import index


class Health:
    def __init__(self, ledger: index.Index) -> None:
        # A file that is read to its end but for some bytes ends in a torn line.
        sums = "total(damaged) + total(offset < size), total(newer), count(*), total(offset)"
        row = ledger.db.execute(f"SELECT {sums} FROM ledger_files").fetchone()
        self.damaged, self.newer, self.files, self.bytes = map(int, row)
        self.kinds: dict[str, int] = {}

    @property
    def records(self) -> int:
        return sum(self.kinds.values())

    def warnings(self) -> list[str]:
        """What a report of this ledger has to say, each with its next step."""
        notes = []
        if self.damaged:
            notes.append(f"Damaged ledger lines left out: {self.damaged:,}. See te ledger verify.")
        if self.newer:
            notes.append(
                f"Ledger records of a newer version left out: {self.newer:,}. Update the plugin."
            )
        return notes


def check() -> Health:
    def work(ledger: index.Index) -> Health:
        ledger.sync()
        health = Health(ledger)
        health.kinds = dict(ledger.db.execute("SELECT kind, count(*) FROM records GROUP BY kind"))
        query = "SELECT count(*) FROM usage WHERE source != 'unlisted'"
        if requests := ledger.db.execute(query).fetchone()[0]:
            health.kinds["usage"] = requests
        return health

    return index.consult(work)
