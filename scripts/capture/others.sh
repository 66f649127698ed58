# Needs rspec, phpunit and terraform, and @playwright/test in NODE_MODULES. No browser is started.
mkdir -p hive/{spec,tests,e2e} && cd hive && ln -s "$NODE_MODULES" node_modules
for part in Frame Comb Queen Smoker; do
    echo "RSpec.describe('$part') { context('in spring') { 8.times { |n| it(\"passes inspection #{n}\") {} } } }" >spec/${part}_spec.rb
    echo "<?php class ${part}Test extends PHPUnit\Framework\TestCase { $(for n in $(seq 8); do echo "function testPassesInspection$n() { \$this->assertTrue(true); }"; done) }" >tests/${part}Test.php
    echo "const {test} = require('@playwright/test'); for (let n = 0; n < 8; n++) test('$part passes inspection ' + n, () => {})" >e2e/$part.spec.js
done
record rspec-pass 'rspec -fd' '32 examples, 0 failures'
record phpunit-pass 'phpunit --testdox tests' 'OK (32 tests'
record playwright-pass 'npx playwright test e2e' '32 passed'
cat >spec/scale_spec.rb <<'END'
RSpec.describe 'Scale' do
  it('weighs honey') { puts 'tare was 12'; expect("top\n\nrow ").to eq("top\n\nrow") }
  it('reads the label') { nil.label }
  it('calibrates') { skip 'no weights' }
end
END
cat >tests/ScaleTest.php <<'END'
<?php class ScaleTest extends PHPUnit\Framework\TestCase {
    function testWeighsHoney() { echo "tare was 12\n"; $this->assertSame("top\n\nrow ", "top\n\nrow"); }
    function testReadsTheLabel() { label(); }
    function testCalibrates() { $this->markTestSkipped('no weights'); }
}
END
cat >e2e/scale.spec.js <<'END'
const {test, expect} = require('@playwright/test')

test('weighs honey', async ({}, info) => {
  console.log('tare was 12')
  await info.attach('reading', {path: __filename})
  expect('top\n\nrow ').toBe('top\n\nrow')
})
test('reads the label', () => { null.label })
test.skip('calibrates', () => {})
END
failed=('weighs honey' 'reads the label' 'tare was 12' scale_spec.rb:2 NoMethodError 'no weights' '2 failures, 1 pending')
record rspec-fail 'rspec --format documentation' "${failed[@]}"
record rspec-fail-progress 'rspec' "${failed[@]}"
record rspec-backtrace 'rspec -b spec/scale_spec.rb:3' NoMethodError example.rb
record phpunit-fail-testdox 'phpunit --testdox tests' 'Weighs honey' 'Reads the label' 'tare was 12' ScaleTest.php:2 'undefined function' Calibrates 'Failures: 1'
echo '<?php class CellTest extends PHPUnit\Framework\TestCase { static function cells() { return array_chunk(range(1, 900), 1); }
/** @dataProvider cells */ function testIsCapped($n) { $this->assertTrue(true); } }' >tests/CellTest.php
record phpunit-fail 'phpunit tests' testWeighsHoney testReadsTheLabel 'tare was 12' ScaleTest.php:2 'undefined function' 'Failures: 1'
failed=('weighs honey' 'reads the label' 'tare was 12' scale.spec.js:6 TypeError '2 failed' '32 passed')
record playwright-fail 'npx playwright test e2e' "${failed[@]}" calibrates
record playwright-fail-line 'npx playwright test e2e --reporter=line' "${failed[@]}"

mkdir ../yard && cd ../yard && export CHECKPOINT_DISABLE=1 TF_CLI_CONFIG_FILE=/dev/null
cat >main.tf <<'END'
variable "queen" { default = "Ada" }
resource "terraform_data" "hive" {
  count = 8
  input = count.index == 3 ? var.queen : "none"
}
output "queen" { value = terraform_data.hive[3].output }
END
record terraform-init 'terraform init' 'successfully initialized'
record terraform-apply 'terraform apply -auto-approve' '8 added' 'hive[7]' 'queen = "Ada"'
record terraform-plan 'terraform plan -no-color -var queen=Bea' '"Ada" -> "Bea"' 'hive[3] will be updated' '1 to change'
record terraform-no-changes 'terraform plan' 'No changes'
cat >>main.tf <<'END'
resource "terraform_data" "smoker" {
  provisioner "local-exec" { command = "echo out of fuel; exit 3" }
}
END
record terraform-apply-fail 'terraform apply -auto-approve -no-color' 'out of fuel' 'exit status 3' 'main.tf line 8' 'smoker: Creating'
