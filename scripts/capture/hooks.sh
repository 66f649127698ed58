# Needs git, npm, mise and pytest, and lint-staged and prettier in NODE_MODULES.
mkdir -p loom/{dist/{weave,dye},docs} && cd loom && git init -q -b main && ln -s "$NODE_MODULES" node_modules
git config user.name Dev && git config user.email dev@example.com && echo node_modules >.gitignore
cat >package.json <<'END'
{"name": "loom", "version": "1.2.0", "files": ["dist", "docs"], "scripts": {"test": "node checks.js"},
 "lint-staged": {"*.js": "prettier --write", "*.md": "prettier --write", "*.css": "prettier --write"}}
END
cat >checks.js <<'END'
let passed = 0, failed = 0
for (const part of ['warp', 'weft', 'heddle']) {
  console.log(`\nSuite: ${part}`)
  for (let n = 1; n <= 12; n++) {
    if (process.env.SNAP && part == 'weft' && n == 7) { failed++; console.log('  ✗ weft thread 7 holds\n    snapped at 40 N') }
    else { passed++; console.log(`  ✓ ${part} thread ${n} holds its tension`) }
  }
}
console.log(`\nPassed: ${passed}\nFailed: ${failed}`)
console.log('✓ wrote report to out/loom.html')
process.exit(failed ? 1 : 0)
END
git add -A && git commit -qm 'Start'
record ticks-pass 'npm test' 'Passed: 36' 'Failed: 0' 'wrote report to out/loom.html'
record ticks-fail 'SNAP=1 npm test' 'weft thread 7 holds' 'snapped at 40 N' 'Failed: 1' 'Suite: weft'
hook() { printf '#!/bin/sh\nset -e\n%s\n' "$1" >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit; }
hook 'npx lint-staged; npm test'
echo 'let a=1' >a.js && echo '# Loom' >README.md && git add -A
record commit-hooks-pass 'git commit -m "Add a shuttle"' 'Add a shuttle' '2 files changed' 'Passed: 36'
echo 'let = = 3' >torn.js && git add -A
record commit-hooks-fail 'git commit -m "Tear it"' torn.js SyntaxError 'prettier --write'
git rm -qf torn.js
printf 'import pytest\n@pytest.mark.parametrize("n", range(30))\ndef test_spool(n): pass\n' >test_spool.py && git add -A
hook 'pytest -v'
record commit-hooks-pytest 'git commit -m "Test the spool"' 'Test the spool' '30 passed' test_spool.py

for n in $(seq 14); do for part in weave dye; do for end in js js.map d.ts; do echo "// $n" >dist/$part/step$n.$end; done; done; done
echo 'KEY=1' >dist/dye/.env.local && echo '{}' >dist/weave/keys.json && echo '# Use' >docs/use.md
head -c 300000 /dev/zero >dist/weave/bundle.js
shipped=(.env.local keys.json bundle.js use.md 'total files: 90' loom@1.2.0)
record npm-publish-dry 'npm publish --dry-run --offline' "${shipped[@]}" step14.js.map dry-run
record npm-pack 'npm pack' "${shipped[@]}" step14.js.map loom-1.2.0.tgz
cat >../registry.js <<'END'
let published = 0
require('http').createServer((request, reply) => request.resume().on('end', () => {
  reply.writeHead(request.method != 'PUT' ? 404 : published++ ? 403 : 200, {'content-type': 'application/json'})
  reply.end(published > 1 ? '{"error": "You cannot publish over 1.2.0"}' : '{}')
})).listen(0, '127.0.0.1', function () { console.log(this.address().port) })
END
node ../registry.js >../port & registry=$!
until [ -s ../port ]; do sleep 0.2; done
printf '//127.0.0.1:%s/:_authToken=made-up\n' "$(cat ../port)" >.npmrc
publish="npm publish --registry http://127.0.0.1:$(cat ../port)/"
record npm-publish "$publish" "${shipped[@]}" '+ loom@1.2.0'
record npm-publish-refused "$publish" "${shipped[@]}" E403 'cannot publish over'
kill $registry

cat >mise.toml <<'END'
[tasks."check:python"]
run = "pytest -v"
[tasks."check:threads"]
run = "sleep 3; node checks.js"
[tasks.check]
depends = ["check:*"]
END
export MISE_TRUSTED_CONFIG_PATHS=$PWD MISE_OFFLINE=1 MISE_DISABLE_UPDATE_WARNING=1
record mise-pass 'mise run check' '30 passed' 'Passed: 36' check:python check:threads
record mise-fail 'SNAP=1 mise run check' '30 passed' 'snapped at 40 N' '[check:threads] ERROR task failed'
printf '[tasks."count:%s"]\nrun = "sleep %s; seq -f \x27%s bobbin %%g\x27 20"\n' red 0 red blue 1 blue >>mise.toml
record mise-prints 'mise run count:red ::: count:blue' 'red bobbin 20' 'blue bobbin 1'
