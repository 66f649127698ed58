from tokeneconomizer.bench import kinds
from tokeneconomizer.bench.kinds import rescore, scored
from tokeneconomizer.bench.run import Run

__all__ = ["current_scorer", "rescore", "scored"]


def current_scorer(run: Run) -> str:
    return kinds.find(run.manifest.kind).scorer.fingerprint()
