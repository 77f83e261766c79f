# shellcheck shell=bash
# The checks that the parts share.
# shellcheck disable=SC2154 # scripts/test-drivers has `launcher`

# Copies the programs to $OUT/bin, where a build that starts during the run cannot replace them.
build_programs() {
    local built=${CARGO_TARGET_DIR:-$TARGET}/${CARGO_BUILD_TARGET-}/debug name
    cargo build --locked --bin tercet --bin tercet-demo --example screenshot
    mkdir -p "$OUT/bin"
    for name in tercet tercet-demo examples/screenshot; do
        cp "$built/$name${EXE_SUFFIX-}" "$OUT/bin"
    done
}

# program NAME ARGUMENT... runs one of them.
program() {
    "${launcher[@]}" "$OUT/bin/$1${EXE_SUFFIX-}" "${@:2}"
}

# runs_on PATTERN BACKEND... fails unless the adapter of each backend, as `tercet info` prints it, matches PATTERN.
runs_on() {
    local pattern=$1 info backend line
    shift
    info=$(program tercet info)
    for backend; do
        line=$(grep -m1 "^$backend " <<<"$info")
        echo "$line"
        [[ $line != *missing:* && $line =~ $pattern ]] || fail "$backend is not on $pattern"
    done
}

# run_tests FILTER... runs those tests of tests/tests/all, and fails if there are none.
run_tests() {
    local log=$OUT/tests.log
    # The default packages, as in scripts/test, whose build this then shares.
    cargo test --locked --no-fail-fast --test all -- "$@" 2>&1 | tee "$log"
    grep -q '^test result: ok. [1-9]' "$log" || fail "no test matches $*"
}

# validates_with FOLDER BACKEND fails unless the loader gives that backend the driver and the layer that are in FOLDER.
validates_with() {
    local folder=$1 log=$OUT/loader-$2.log
    # A comparison turns validation on. With one backend it cannot pass, and only the loader's words matter.
    VK_LOADER_DEBUG=layer,driver program tercet-demo --scene outline --size 16x16 --backends "$2" \
        --compare "$OUT/loader" &>"$log" || true
    grep -m1 -F "with driver: \"$folder/" "$log" || fail "$2 has no driver from $folder: see $log"
    grep -m1 -F "device layer \"VK_LAYER_KHRONOS_validation\" ($folder/" "$log" ||
        fail "$2 has no validation layer from $folder: see $log"
}

# compare_scenes NAME [FLAG...] leaves the pictures in $OUT/NAME.
compare_scenes() {
    program tercet-demo --compare "$OUT/$1" "${@:2}"
}

# python_check SCRIPT ARGUMENT... runs one of this folder's, with Pillow.
python_check() {
    need_playwright
    "$PYTHON_WEB" -B "scripts/test-drivers.d/$1" "${@:2}"
}

# check_windows DRIVERS DISPLAY [BACKEND...] has the demo open a window on one of windows.py's displays.
check_windows() {
    local drivers=$1 display=$2 backend
    shift 2
    (($#)) || set -- gles2 gles3 gl3 wgpu vulkan
    for backend; do
        check "$drivers: the demo on $display with $backend" python_check windows.py \
            "$OUT/$drivers" "$display" "$backend" "${launcher[@]}" "$OUT/bin/tercet-demo${EXE_SUFFIX-}"
    done
}
