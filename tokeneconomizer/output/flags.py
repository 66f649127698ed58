"""The flags that each filter knows. Any other is taken as a request for what the command prints.

A flag belongs here only if it changes what runs and not what is shown, or if the filter keeps all
that it adds. `-k=` takes any value, and `--tb=short` only one that starts so.
"""

import re
from functools import cache

from tokeneconomizer.output.shell.command import Simple

_COLOUR = "--color --colors --no-color --no-colors"
_GIT = (
    f"{_COLOUR} -C= --no-pager -P --git-dir --work-tree --no-optional-locks -c=color. "
    "-c=core.pager -c=core.quote -c=core.hooks -c=core.editor -c=user. -c=commit.gpg -c=safe."
)
_DIFF = (
    f"{_GIT} --cached --staged --no-index --merge-base --relative --diff-filter --exit-code -R "
    "--no-ext-diff --no-renames --find-renames -M= -S= -G= -w -b --ignore-all-space --patch -p "
    "--ignore-space-change --patience --histogram --minimal --stat --numstat --shortstat "
    "--summary --name-only --name-status"
)
_JS_TESTS = f"{_COLOUR} --bail --coverage --config -c= -t= --testNamePattern --silent -u --update"
_NPM = (
    f"{_COLOUR} -s --silent -w= --workspace --workspaces -ws --if-present --prefix --filter -F= "
    "-C= --dir --cwd -r --recursive --registry --offline --prefer-offline"
)
_MAKE = "-j= --jobs -C= --directory -f= --file -k --keep-going -B -s --silent --no-print-directory"
_PACKAGES = "-q --quiet -U --upgrade -r= --requirement -e= --editable --no-deps --index-url"

BY_FILTER = {
    "git-status": f"{_GIT} -u= --untracked-files --ignored -b --branch",
    "git-diff": _DIFF,
    # The filter leaves a log in another format than the default as it is.
    "git-log": f"{_DIFF} -n= --max-count --skip --all --branches --not --since --until --after "
    "--before --author --grep -i --merges --no-merges --first-parent --reverse --follow "
    "--decorate --no-decorate -s --no-patch --oneline --format --pretty --graph",
    "git-sync": f"{_GIT} -m= --message -F= --file -a --all --amend --no-edit --allow-empty -s -S "
    "--signoff --no-gpg-sign --fixup --no-verify -n -q --quiet -u --set-upstream -f --force "
    "--force-with-lease --tags --follow-tags --delete -d -p --prune --rebase --no-rebase --ff "
    "--ff-only --no-ff --squash --autostash --continue --abort --depth -b= --branch "
    "--single-branch --recurse-submodules",
    "mise": "-C= --cd -j= --jobs -f --force -q --quiet",
    "bun": f"{_JS_TESTS} --timeout --preload --only --test-name-pattern --cwd --dots",
    "playwright": "--project -g= --grep --grep-invert -c= --config -j= --workers --retries -x "
    "--max-failures --timeout --shard --last-failed --headed --trace -u --update-snapshots "
    "--reporter=line --reporter=dot",
    "lint-staged": "-c= --config --concurrent --no-stash --allow-empty -q --quiet",
    "pytest": f"{_COLOUR} -v --verbose -q --quiet -x --exitfirst --maxfail -k= -m= -n= --dist "
    "--numprocesses --lf --last-failed --ff --failed-first --sw --stepwise --deselect --ignore "
    "--ignore-glob --rootdir -c= -p=no: -o=addopts -W= --import-mode --strict-markers --timeout "
    "--doctest-modules --reruns --no-header --no-summary --disable-warnings --no-cov -s "
    "--capture -r= -l --showlocals --durations --durations-min --cov --cov-report --cov-branch "
    "--cov-fail-under --junitxml --junit-xml --tb=short --tb=line --tb=no --tb=auto --tb=native",
    "unittest": "-v --verbose -q --quiet -f --failfast -b --buffer -k= -s= -p= -t= --pattern "
    "--start-directory --locals --keepdb --parallel --settings --noinput",
    "cargo": f"{_COLOUR} -q --quiet -p= --package --workspace --all --exclude --lib --bin --bins "
    "--test --tests --doc --example --examples --benches --all-targets -F= --features "
    "--all-features --no-default-features -r --release --profile --target --target-dir -j= "
    "--jobs --manifest-path --path --locked --frozen --offline --no-run --no-fail-fast --no-deps "
    "--fix --allow-dirty -D= -W= -A= -E= --exact --skip --ignored --include-ignored "
    "--test-threads --nocapture --no-capture --show-output",
    "go": "-C -v -run -skip -count -race -short -timeout -tags -failfast -parallel -p -shuffle "
    "-cover -coverprofile -covermode -coverpkg -mod -vet -o -ldflags -trimpath -buildvcs "
    "-bench -benchmem -benchtime",
    "jest": f"{_JS_TESTS} -b -i --runInBand -w= --maxWorkers --ci --watchAll --no-cache "
    "--no-coverage --passWithNoTests --forceExit --detectOpenHandles --testPathPattern "
    "--testPathPatterns --runTestsByPath --findRelatedTests --onlyChanged --selectProjects "
    "--testTimeout --updateSnapshot --logHeapUsage",
    "vitest": f"{_JS_TESTS} --run --no-watch --project --root --dir --globals --environment "
    "--pool --changed --retry --passWithNoTests --no-coverage --logHeapUsage --reporter=dot",
    "mocha": f"{_COLOUR} -b --bail -g= --grep -f= --fgrep -t= --timeout -r= --require --config "
    "--recursive --exit -p --parallel --retries -R=dot --reporter=dot",
    "node-test": "--test --test-name-pattern --test-skip-pattern --test-concurrency --test-only "
    "--test-timeout --import --require -r= --experimental-strip-types --no-warnings "
    "--experimental-test-coverage",
    "ctest": "--test-dir --preset -C= -j= --parallel -R= -E= -L= -LE --timeout --rerun-failed "
    "--stop-on-failure --output-on-failure",
    "ticks": "",
    "rspec": f"{_COLOUR} -e= --example -t= --tag -r= --require --seed --order --fail-fast "
    "--only-failures -f=p --format=p",
    "phpunit": f"{_COLOUR} -c= --configuration --bootstrap --filter --testsuite --group "
    "--exclude-group --stop-on-failure --no-coverage",
    "maven": "-B --batch-mode -o --offline -q --quiet -ntp --no-transfer-progress -U -f -s -pl "
    "-am -P= -T= -fae --fail-at-end -Dtest -Dit.test -DskipTests -DskipITs -Dmaven.test.skip "
    "-DfailIfNoTests -Dsurefire.failIfNoSpecifiedTests -Dmaven.repo.local -Dstyle.color",
    "gradle": "--tests -x= -p= -P= -q --quiet --offline --continue --parallel --no-daemon "
    "--build-cache --no-build-cache --rerun --rerun-tasks --console=plain",
    "dotnet": "-c --configuration -f --framework -r --runtime -o --output --filter --no-build "
    "--no-restore --no-incremental --nologo -warnaserror -v=q -v=m -v:q -v:m",
    "terraform": "-chdir -no-color -auto-approve -input -lock -out -var -var-file -target "
    "-replace -destroy -refresh -parallelism -detailed-exitcode",
    "gh-run": "-R= --repo --log --log-failed -j= --job -a= --attempt --exit-status -i= --interval",
    "gh-checks": "-R= --repo --watch --required --fail-fast -i= --interval",
    "npm-publish": f"{_NPM} --access --tag --dry-run --otp --provenance --ignore-scripts",
    "ruff": f"{_COLOUR} --select --extend-select --ignore --exclude --config --isolated --preview "
    "--fix --no-fix --unsafe-fixes --no-cache -q --quiet --line-length --target-version "
    "--exit-zero --output-format=concise",
    "mypy": "--strict -p= -m= --config-file --python-version --exclude --cache-dir "
    "--no-incremental --ignore-missing-imports --follow-imports --check-untyped-defs "
    "--disallow-untyped-defs --explicit-package-bases --show-error-codes --show-column-numbers "
    "--no-error-summary --no-color-output",
    "eslint": f"{_COLOUR} --ext -c= --config --fix --cache --quiet --max-warnings --rule "
    "--ignore-pattern --no-warn-ignored --report-unused-disable-directives",
    "tsc": "--noEmit -p --project -b --build --force --strict --skipLibCheck --incremental "
    "--ignoreConfig --target --module --moduleResolution --lib --jsx --outDir --esModuleInterop "
    "--pretty=false",
    "npm-install": f"{_NPM} -D --save-dev --save -E --save-exact --no-save -g --global --omit "
    "--force --legacy-peer-deps --ignore-scripts --no-audit --no-fund "
    "--frozen-lockfile --no-frozen-lockfile --package-lock-only",
    "npm-build": "-c= --config -m= --mode --outDir --base --sourcemap",
    "pip": f"{_PACKAGES} -c= --constraint --user --target --pre --force-reinstall --no-cache-dir "
    "--no-index --find-links --no-build-isolation --break-system-packages",
    "uv": f"{_PACKAGES} --dev --no-dev --group --extra --all-extras --all-groups --all-packages "
    "--frozen --locked --offline --python -p= --system --reinstall --no-cache",
    "apt": "-y --yes -q --quiet --no-install-recommends --reinstall -f --fix-broken",
    "brew": "--cask --formula -f --force -q --quiet",
    "c-build": f"{_MAKE} --build --target --config --parallel --preset --clean-first -S= -G= -D= "
    "-I= -L= -l= -O= -W= -g -c -o= -std",
    "docker": "-t= --tag -f= --file --target --build-arg --platform --no-cache --pull --load "
    "--push --secret --network -q --quiet",
    "curl": "-s --silent -S --show-error -f --fail --fail-with-body -L --location -k --insecure "
    "-X= --request -H= --header -d= --data --data-raw --data-binary --data-urlencode --json -F= "
    "-G -u= --user -A= -b= -c= -m= --max-time --connect-timeout --retry --compressed -o= -O -w= "
    "--write-out -i --include -I --head -v --verbose",
    "logs": "-f --follow --tail --since --until -n= -u= -c= --no-pager",
}

# The flags of a task runner itself. It may also hand on those of the tool that it runs.
_BY_RUNNER = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NPM),
    **dict.fromkeys(("make", "gmake"), _MAKE),
    **dict.fromkeys(("tox", "nox"), "-e= -s= -r -q"),
    "turbo": "--filter -F= --force --continue",
    "docker": "--rm -i -t -T -e= --env -w= --workdir -u= --user -f= --network",
}

_FLAG = re.compile(r"--?\w[^\s=]*(?:=|$)")
_VARIABLE = re.compile(r"(\w+)=(.*)", re.DOTALL)
_ASKS_FOR_DETAIL = re.compile(r"V=|RUST_BACKTRACE=full|(?i:.*verbose)")  # `make test-verbose` too


def are_known(command: Simple, *filters: str | None) -> bool:
    """Whether these filters, or the command as a task runner, know each flag that it has."""
    tables = [BY_FILTER[name] for name in filters if name]
    known, with_value = _entries(*tables, _BY_RUNNER.get(command.program, ""))
    words = _words(command)
    return all(
        _is_known(word, following, known, with_value)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if _FLAG.match(word)
    )


@cache
def _entries(*tables: str) -> tuple[set[str], tuple[str, ...]]:
    """All that the tables have, and those with a value."""
    known = set(" ".join(tables).split())
    return known, tuple(entry for entry in known if "=" in entry)


def _words(command: Simple) -> list[str]:
    """Its arguments, and those that reach a tool as `make test ARGS="-x -rP"` or `GOFLAGS=-x`."""
    words = list(command.args)
    for word in (*command.assignments, *command.args):
        words += ["--verbose"] if _ASKS_FOR_DETAIL.match(word) else []
        words += variable[2].split() if (variable := _VARIABLE.fullmatch(word)) else []
    return words


def _is_known(flag: str, following: str, known: set[str], with_value: tuple[str, ...]) -> bool:
    name, equals, value = flag.partition("=")
    is_count = name[1:].isdecimal()  # git log -5
    if (
        is_count
        or name in known
        or f"{name}={value if equals else following}".startswith(with_value)
    ):
        return True
    for at, letter in enumerate(flag[1:], 2):  # several in one word, such as -xq or -vn4
        if f"-{letter}={flag[at:] or following}".startswith(with_value):
            return True
        if f"-{letter}" not in known:
            return False
    return True
