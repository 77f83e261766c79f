# shellcheck shell=bash
# The checks that the parts share, and the list of results that ends a part's run.

results=()

start_report() {
    PART=$1
    OUT=$DRIVERS/results/$PART
    rm -rf "$OUT"
    mkdir -p "$OUT"
}

# check TITLE COMMAND... notes whether COMMAND succeeds, and goes on either way.
check() {
    local title=$1 start=$SECONDS status verdict=passed
    shift
    echo "== $PART: $title"
    # As the left side of `||`, a function would go on after one of its commands had failed.
    set +e
    (
        set -e
        "$@"
    )
    status=$?
    set -e
    ((status == 0)) || verdict=FAILED
    results+=("$(printf '%s %5d s  %s' $verdict $((SECONDS - start)) "$title")")
}

finish_report() {
    echo "== $PART: $SECONDS s, pictures in $OUT"
    printf '%s\n' "${results[@]}"
    [[ ${results[*]} != *FAILED* ]]
}

fail() {
    echo "error: $*" >&2
    return 1
}

# Copies the programs to $OUT/bin, where a build that starts during the run cannot replace them.
build_programs() {
    cargo build --locked --bin tercet --bin tercet-demo --example screenshot
    mkdir -p "$OUT/bin"
    cp "$TARGET"/debug/{tercet,tercet-demo,examples/screenshot} "$OUT/bin"
}

# runs_on PATTERN BACKEND... fails unless the adapter of each backend, as `tercet info` prints it, matches PATTERN.
runs_on() {
    local pattern=$1 info backend
    shift
    info=$("$OUT/bin/tercet" info)
    for backend; do
        grep -E "^$backend +.*$pattern" <<<"$info" || fail "$backend is not on $pattern: $(grep "^$backend " <<<"$info")"
    done
}

# run_tests FILTER... runs those of tests/tests/all, and fails if there are none.
run_tests() {
    local log=$OUT/tests.log
    cargo test --locked --test all -- "$@" 2>&1 | tee "$log"
    grep -q '^test result: ok. [1-9]' "$log" || fail "no test matches $*"
}

# validates_with FOLDER BACKEND fails unless the loader gives that backend the driver and the layer that are in FOLDER.
validates_with() {
    local folder=$1 log=$OUT/loader-$2.log
    VK_LOADER_DEBUG=layer,driver TERCET_TEST_BACKENDS=$2 run_tests conformance::viewports >"$log" || true
    grep -m1 -F "with driver: \"$folder/" "$log" || fail "$2 has no driver from $folder: see $log"
    grep -m1 -F "device layer \"VK_LAYER_KHRONOS_validation\" ($folder/" "$log" ||
        fail "$2 has no validation layer from $folder: see $log"
}
