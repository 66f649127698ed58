"""What is known about programs by name. The parser and the gate read these tables."""

from tokeneconomizer.base.text import word_set

_UV = word_set(
    "--with -w --with-requirements --with-editable --python -p --project --directory --package "
    "--extra --group --only-group --no-group --env-file --from --index --index-url --color"
)
_NPX = word_set("-p --package -w --workspace --prefix --filter -F -C --dir --cwd")
_CONDA = word_set("-n --name -p --prefix --cwd")
_NONE = word_set("")

# Programs that run another, with those of their options that take a value.
WRAPPERS = {
    "env": word_set("-u --unset -C --chdir"),
    "sudo": word_set("-u -g -C -D -h -p"),
    "time": word_set("-f -o"),
    "timeout": word_set("-s --signal -k --kill-after"),
    "nice": word_set("-n"),
    "stdbuf": word_set("-i -o -e"),
    "xargs": word_set("-n -I -P -L -d -s -a -E"),
    "coverage run": word_set("--source --rcfile --include --omit --data-file"),
    **dict.fromkeys(("command", "exec", "nohup", "cross-env", "xvfb-run", "bundle exec"), _NONE),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm exec", "pnpm exec", "pnpm dlx"), _NPX),
    **dict.fromkeys(("yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "hatch run"), _NONE),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    "pixi run": word_set("-e --environment"),
    "pipx run": word_set("--spec --python"),
}

# Options that come before a subcommand and take a value.
LEADING_OPTIONS = {
    "git": word_set("-C -c --git-dir --work-tree --namespace"),
    "cargo": word_set("--color --config -Z -C"),
    "go": word_set("-C"),
    "docker": word_set("-H --host --context -c --config -l --log-level"),
    "apt": word_set("-o -t -c"),
    "apt-get": word_set("-o -t -c"),
    "uv": _UV,
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NPX),
}

_NODE = word_set(
    "add audit build ci i install lint list ls outdated pack publish remove run start test"
)
_APT = word_set("autoremove dist-upgrade install list purge remove search show update upgrade")

# Only these are ever named in the ledger: any other word could be a private one.
SUBCOMMANDS = {
    "git": word_set(
        "add am apply bisect blame branch cat-file checkout cherry-pick clean clone commit config "
        "describe diff fetch grep init log ls-files ls-tree merge mv pull push rebase reflog "
        "remote reset restore rev-list rev-parse revert rm shortlog show stash status submodule "
        "switch tag worktree"
    ),
    "cargo": word_set("add bench build check clippy doc fmt install nextest run test tree update"),
    "go": word_set("build doc fmt generate get install list mod run test vet"),
    "docker": word_set("build buildx compose exec images inspect logs ps pull push run"),
    "kubectl": word_set("apply delete describe exec get logs"),
    "gh": word_set("api issue pr release repo run workflow"),
    "pip": word_set("download freeze install list show uninstall wheel"),
    "uv": word_set("add build lock pip remove sync tool tree venv"),
    "brew": word_set("info install list reinstall uninstall update upgrade"),
    "dotnet": word_set("build pack publish restore run test"),
    "ruff": word_set("check format"),
    "node": word_set("--test"),
    **dict.fromkeys(("apt", "apt-get"), _APT),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NODE),
}

# Steps that set the scene: they print nothing, or only what the command line itself says.
INCIDENTAL = word_set(
    ": . [ cd chmod clear echo exit export false mkdir popd printf pushd rm set sleep source test "
    "touch trap true ulimit umask unset wait"
)

# With a folder before it, such a name is someone's script.
BUILTINS = word_set("cd clear exit export set source test trap unset wait")

# They print nothing but their errors, unless they are told to.
QUIET = word_set("cp kill ln mv pkill rmdir") | {"git add", "git mv", "git restore"}

# They hand on the lines of the command before them.
PASS_ALONG = word_set("cat head tail tee")

# They print a file, or data in just the shape that was asked for.
READERS = word_set(
    "awk base64 bat batcat bzcat cat cmp column comm cut dd diff fold gawk head hexdump jq "
    "json.tool less more nl od paste psql mysql rev sed seq sort sqlite3 strings tac tail tr uniq "
    "wc xxd xzcat yq zcat"
)
DATA_CLIENTS = word_set(
    "bq clickhouse clickhouse-client cqlsh csvcut csvlook dasel duckdb influx litecli mariadb mlr "
    "mongo mongosh mycli mysqldump pg_dump pgcli qsv redis-cli snowsql sqlcmd sqlite sqlite-utils "
    "sqlplus trino usql valkey-cli xsv"
)
FORMATTERS = word_set(
    "autopep8 clang-format dprint envsubst gofmt goimports iconv js-beautify json_pp jsonlint "
    "pandoc prettier pygmentize rustfmt shfmt sqlformat xmllint yapf"
)
# With the options that give them a program on the command line.
INTERPRETERS = {
    "python": ("-c",),
    "php": ("-r",),
    "deno": ("eval",),
    **dict.fromkeys(("node", "bun", "tsx", "ts-node"), ("-e", "-p", "--eval", "--print")),
    **dict.fromkeys(("perl", "ruby", "lua", "Rscript"), ("-e", "-E", "-ne", "-pe", "-lne", "-ane")),
    **dict.fromkeys(("pwsh", "powershell"), ("-c", "-Command")),
}
SEARCHERS = word_set("ack ag egrep fd fdfind fgrep find grep ls rg")

# They run a command that is given as their arguments, somewhere else.
REMOTE = word_set("docker find kubectl podman ssh")

# They run what a project's own file says, so only the output tells which tool ran.
TASK_RUNNERS = word_set(
    "bun gmake hatch invoke just lerna make mise ninja nox npm nx pdm pnpm poe task tox turbo yarn"
)

SHELLS = word_set("bash dash sh zsh")

# Other programs that the ledger may name.
_COMMON = word_set(
    "aws black c++ cc clang clang++ cmake cp ctest curl date deno df dotnet du eslint g++ gcc "
    "gcloud gradle helm java jest journalctl kill ln make mocha mv mvn mypy next node perl php "
    "gradlew lint-staged mvnw phpunit tofu "
    "playwright poetry prettier ps pwd pyright pytest python rspec rsync ruby rustc stat tar te "
    "terraform tree tsc unittest unzip vite vitest webpack wget which"
)
PUBLIC = _COMMON.union(
    SUBCOMMANDS, INCIDENTAL, PASS_ALONG, READERS, SEARCHERS, REMOTE, TASK_RUNNERS, SHELLS
)
