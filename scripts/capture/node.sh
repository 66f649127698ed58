# Needs npm, and jest, vitest, mocha, eslint, @eslint/js, typescript and vite in NODE_MODULES.
mkdir -p pantry/{jest,vi,test,src} && cd pantry && ln -s "$NODE_MODULES" node_modules
echo '{"name": "pantry", "version": "1.0.0", "scripts": {"test": "jest jest/", "build": "vite build"}}' >package.json
for shelf in rice beans flour salt oil tea; do
    body="describe('$shelf', () => { describe('jar', () => { for (let n = 0; n < 6; n++) it('holds ' + n + ' without error', () => {}) }) })"
    echo "$body" | tee jest/$shelf.test.js test/$shelf.js >vi/$shelf.spec.js
done
record npm-test-pass 'npm test -- --verbose' '36 passed'
record jest-coverage 'npx jest jest/ --coverage --verbose' '36 passed' 'All files'
record vitest-verbose 'npx vitest run vi/ --globals --reporter=verbose' '36 passed'
record mocha-spec 'npx mocha' '36 passing'
broken="describe('scale', () => {
  it('weighs sugar', () => { console.log('tare was 12'); require('assert').deepStrictEqual({grams: 480}, {grams: 500}) })
  it('reads the label', async () => { null.label })
  it.skip('calibrates', () => {})
})"
echo "$broken" | tee jest/scale.test.js test/scale.js >vi/scale.spec.js
echo "require('./no-such-lid')" | tee jest/lid.test.js >vi/lid.spec.js
failed=('weighs sugar' 'reads the label' 480 500 TypeError 'tare was 12')
record npm-test-fail 'npm test -- --verbose' "${failed[@]}" no-such-lid scale.test.js:2 '2 failed'
record jest-fail-colour 'CI=1 npx jest jest/ --colors || true' "${failed[@]}" no-such-lid
record vitest-fail 'npx vitest run vi/ --globals --reporter=verbose' "${failed[@]}" no-such-lid scale.spec.js:3
record mocha-fail-spec 'npx mocha' "${failed[@]}" scale.js:3 '2 failing' '1 pending'
record mocha-fail-dot 'npx mocha -R dot' "${failed[@]}" '2 failing'
echo "const test = require('node:test'); for (let n = 0; n < 20; n++) test('lid ' + n, () => {})" >own.js
record node-test 'node --test own.js' 'pass 20'
echo 'module.exports = [require("@eslint/js").configs.recommended, {rules: {semi: "warn"}}]' >eslint.config.js
for shelf in rice beans flour salt oil tea; do
    printf 'var spare_%s = 1\nweigh(2)\nif (true) { debugger }\n' $shelf >src/$shelf.js
    printf 'export const grams: number = "%s"\nexport const f = (x) => x\nconst g: (a: string) => void = (a: number) => {}\n' $shelf >src/$shelf.ts
done
echo 'let = = 3' >src/torn.js
record eslint-many 'npx eslint src' spare_tea weigh no-debugger no-undef semi oil.js torn.js 'Parsing error' problems
record tsc-many 'npx tsc --noEmit --strict --ignoreConfig src/*.ts' TS2322 TS7006 'tea.ts(2' 'are incompatible'
record tsc-pretty 'npx tsc --noEmit --strict --pretty --ignoreConfig src/*.ts' TS2322 TS7006 tea.ts:2 Found
for n in $(seq 30); do echo "console.log($n)" >src/page$n.js; echo "import('./page$n.js')"; done >src/main.js
echo '<script type="module" src="/src/main.js"></script>' >index.html
record npm-build 'npm run build' 'modules transformed' 'built in'
echo "import './gone.js'" >>src/main.js
record npm-build-error 'npm run build' gone.js main.js
mkdir ../plain && cd ../plain && echo '{}' >package.json
verbatim npm-install-quiet 'npm install --no-audit express' added
mkdir ../fast && cd ../fast && echo '{}' >package.json
PATH=$NODE_MODULES/.bin:$PATH record pnpm-add 'pnpm add express' '+ express'
