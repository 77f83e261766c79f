# shellcheck shell=bash
# Drivers of our own, which forward to the system's and do what the specifications allow. Their tests start them.

enter() {
    prepare_to_test
}

run_checks() {
    check "the tests on stand-ins" run_tests stand_ins
}
