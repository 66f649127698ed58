from tokeneconomizer.bench.kinds.fetch import kind

report = kind.report
