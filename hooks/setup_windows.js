// What `setup.sh --detach` does, for Windows, which may have no shell to run it.

export const [BEGUN, IMPOSSIBLE] = [3, 4];

const PYTHONS = [["py", "-3"], ["python"], ["python3"]];
const UV = ["uv", "run", "--quiet", "--no-project", "--python", ">=3.11,<3.15", "python"];
const NO_PYTHON =
  "It found no Python 3.11 or newer. Run `winget install Python.Python.3.13`, then start a new session in a new terminal.";
const WRONG_PYTHON =
  "Its Python is gone, or older than 3.11. Correct or unset TE_PYTHON, or run `te install` again.";
const NOT_FETCHED = "uv could not fetch Python. Run `uv python install 3.13` to see why.";

/** What has gone wrong since the set-up began, where no Python could write that down. */
export let lateFailure;

export async function setUpOnWindows(host, python, hooks, env) {
  // Windows looks for a program in the current folder first, so that must not be the user's project.
  const run = (argv, timeoutMs) => host.run(argv, { cwd: hooks, env, timeoutMs });
  const setUp = (argv, mode, timeoutMs) => run([...argv, "-I", "set_up.py", mode], timeoutMs);
  const works = async (running) => (await running.catch(() => ({}))).exitCode === 0;

  if (python.path && (await works(setUp([python.path], "--check")))) return { exitCode: 0 };
  if (python.isChosen) return { exitCode: IMPOSSIBLE, stdout: WRONG_PYTHON };
  for (const argv of PYTHONS) {
    if (await works(setUp(argv, "--check"))) return setUp(argv, "--detach");
  }
  if (!(await works(run(["uv", "--version"])))) return { exitCode: IMPOSSIBLE, stdout: NO_PYTHON };
  // uv may take long to fetch a Python, and nothing waits for that.
  const fetching = setUp(UV, "--detach", 600_000).catch(() => ({}));
  fetching.then(({ exitCode }) => {
    if (exitCode !== BEGUN) lateFailure = NOT_FETCHED;
  });
  return { exitCode: BEGUN, stdout: "" };
}
