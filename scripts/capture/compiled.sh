# Needs cargo with clippy, go, gcc, make, cmake and ninja.
cargo new -q --lib --vcs none abacus && cd abacus && mkdir tests
{
    printf '/// ```\n/// assert_eq!(abacus::half(4), 2);\n/// ```\npub fn half(n: u32) -> u32 { n / 2 }\n'
    for n in $(seq 25); do echo "#[test] fn halves_$n() { assert_eq!(half($((n * 2))), $n); }"; done
    echo '#[test] #[should_panic] fn refuses() { panic!("no") }'
} >src/lib.rs
echo '#[test] fn outside() {}' >tests/api.rs
record cargo-test-suites 'cargo test' passed
record cargo-test-quiet 'cargo test -q' passed
record cargo-test-none 'cargo test nothing_has_this_name' '0 passed' 'filtered out'
cat >>src/lib.rs <<'E'
#[test] #[ignore = "slow"] fn huge() {}
#[test] fn rounds_up() { println!("test result: ok. 5 passed; 0 failed"); assert_eq!(half(5), 3, "beads"); }
#[test] fn unwraps() { "x9".parse::<u8>().unwrap(); }
E
failed=(rounds_up unwraps beads 'left: 2' 'right: 3' InvalidDigit lib.rs:32 '2 failed')
record cargo-test-backtrace 'RUST_BACKTRACE=1 cargo test --no-fail-fast' "${failed[@]}"
record cargo-test-nocapture 'cargo test --color always -- --nocapture 2>&1 | tail -60' "${failed[@]}"
for n in 1 2 3 4; do
    echo "pub fn sum_$n(v: &Vec<u8>) -> bool { let spare_$n = 1; return v.len() == 0; }"
done >>src/lib.rs
lints=(spare_1 spare_4 lib.rs:34 lib.rs:37 is_empty '&Vec')
record cargo-clippy-repeats 'cargo clippy' "${lints[@]}" needless_return
record cargo-clippy-deny 'cargo clippy -- -D warnings' "${lints[@]}" 'could not compile'
echo 'pub fn wrong() -> u8 { let s = String::new(); drop(s); s.len() }' >>src/lib.rs
record cargo-test-unbuilt 'cargo test' E0308 lib.rs:38 'could not compile'
record cargo-check-error 'cargo check' E0308 lib.rs:38 'expected `u8`, found `usize`'

mkdir ../ferry && cd ../ferry && go mod init example.com/ferry 2>/dev/null
for name in $(seq -f 'dock%g' 14); do
    mkdir "$name"
    printf 'package %s\nfunc Fare(n int) int { return n * 3 }\n' "$name" >"$name/fare.go"
    cat >"$name/fare_test.go" <<E
package $name
import ("fmt"; "testing")
func TestFare(t *testing.T) {
    for n := 0; n < 2; n++ { t.Run(fmt.Sprint(n), func(t *testing.T) { t.Parallel() }) }
}
E
done
record go-test-packages 'go test ./...' ok
record go-test-cover 'go test -cover ./...' dock14 'coverage: 0.0%'
record go-test-no-match 'go test -run Nothing ./...' 'no tests to run'
cat >dock2/more_test.go <<'E'
package dock2
import "testing"
func TestLogs(t *testing.T) { t.Log("tide is low") }
func TestSkips(t *testing.T) { t.Skip("no harbour") }
func TestReturn(t *testing.T) { t.Run("child", func(t *testing.T) { t.Errorf("fare = %d, want 7", Fare(2)) }) }
func TestPanics(t *testing.T) { var m map[int]int; m[1] = 2 }
E
echo 'func Broken() int { return missingFare }' >>dock3/fare.go
record go-test-panic 'go test -v ./...' TestReturn/child 'fare = 6, want 7' more_test.go:5 TestPanics 'nil map' more_test.go:6 missingFare 'build failed'
record go-build-error 'go build ./...' missingFare fare.go:3
for name in dock{4..14}; do
    printf 'package %s\nimport "fmt"\nfunc Show() { fmt.Printf("%%d", "x"); return; Show() }\n' "$name" >"$name/show.go"
done
record go-vet-many 'go vet ./...' dock4/show.go:3 dock14/show.go:3 'unreachable code' missingFare

mkdir ../kiln && cd ../kiln
for n in $(seq 16); do echo "int heat_$n(void) { return $n; }" >heat_$n.c; done
echo 'int main(int count, char **words) { int spare; return 0; }' >main.c
printf 'cmake_minimum_required(VERSION 3.16)\nproject(kiln C)\nfile(GLOB all *.c)\nadd_compile_options(-Wall -Wextra)\nadd_executable(kiln ${all})\n' >CMakeLists.txt
printf 'CFLAGS = -O2 -Wall -Wextra\nkiln: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n' >Makefile
record cmake-configure 'cmake -S . -B build' 'Build files have been written'
record cmake-build 'cmake --build build' 'Built target kiln' spare main.c:1
cmake -S . -B fast -G Ninja >/dev/null
record ninja-build 'ninja -C fast' spare main.c:1 'Linking C executable kiln'
verbatim make-dry-run 'make -n'
echo 'int glaze(void); int fire(void) { return glaze(); }' >fire.c
record make-link-error 'make -j2 -C .' 'undefined reference' glaze fire.c 'Error 1' spare
echo 'int cool(void) { return degrees }' >cool.c
record gcc-errors 'gcc -Wall -Wextra -c main.c cool.c' degrees cool.c:1 spare count
