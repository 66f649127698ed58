from tokeneconomizer.output.results import exit_trap


def test_two_agents_with_the_same_long_failure_each_get_their_own_counts():
    outputs = [f"{'FAILED' * 500}\n[whole in /s/tool-results/te-{n}.txt]\n" for n in range(2)]
    for number, output in enumerate(outputs):
        exit_trap.leave_counts("session", output, {"raw_bytes": number})
    taken = [exit_trap.take_counts("session", output.strip()) for output in outputs]
    assert taken == [{"raw_bytes": 0}, {"raw_bytes": 1}]
