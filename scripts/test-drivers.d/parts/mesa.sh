# shellcheck shell=bash
# A current Mesa under a current validation layer.
source scripts/test-drivers.d/current-mesa.sh

enter() {
    use_current_mesa
}

run_checks() {
    build_programs
    check_current_mesa
    check "conformance" run_tests conformance::
    check "scripts/run" scripts/run
}
