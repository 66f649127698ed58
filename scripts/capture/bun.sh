# Needs bun.
mkdir -p kiln/src && cd kiln
echo '{"name": "kiln", "scripts": {"test": "bun test src/"}}' >package.json
for ware in cup jug bowl vase tile; do
    echo "import {test, describe} from 'bun:test'
describe('$ware', () => { for (let n = 0; n < 8; n++) test('fires at cone ' + n, () => {}) })" >src/$ware.test.ts
done
record bun-pass 'bun test' '40 pass' '0 fail'
cat >src/glaze.test.ts <<'END'
import {test, expect} from 'bun:test'

function mix(parts: number) {
  const water = parts * 2
  const silica = parts * 3
  if (water < silica) throw new Error('the glaze is too thick')
}
const dip = (parts: number) => mix(parts)

test('logs a thick glaze and goes on', () => {
  console.log('bucket 4 was stirred')
  for (const parts of [1, 2, 3]) try { dip(parts) } catch (error) { console.error('dip failed:', error) }
})
END
record bun-logged-errors 'CLAUDECODE=1 bun run test' '41 pass' 'bucket 4 was stirred' 'dip failed:' 'the glaze is too thick' glaze.test.ts:6
cat >src/shelf.test.ts <<'END'
import {test, expect} from 'bun:test'

test('stacks the shelf', () => {
  console.log('1 | a row that the test printed')
  expect({cups: 4, note: 'top\n\nrow '}).toEqual({cups: 5, note: 'top\n\nrow'})
})
test('reads the cone', async () => { null.cone })
test.skip('cools overnight', () => {})
test.todo('unloads')
END
echo "import './no-such-lid'" >src/lid.test.ts
failed=('stacks the shelf' 'reads the cone' '"cups": 5' '"cups": 4' TypeError shelf.test.ts:5 no-such-lid '1 | a row that the test printed' '3 fail' 'cools overnight')
record bun-fail 'bun test' "${failed[@]}"
record bun-fail-colour 'FORCE_COLOR=1 bun run test || true' 'stacks the shelf' no-such-lid '3 fail'
record bun-coverage 'bun test src/cup src/jug --coverage' '16 pass'
