# shellcheck shell=bash
# WebGL 1 and 2 in Firefox, which has its own implementation of them.
source scripts/test-drivers.d/xvfb.sh

GECKODRIVER=$DRIVERS/geckodriver

enter() {
    prepare_to_test
    need_packages "Firefox" firefox-esr
    unpack_once "$GECKODRIVER" from_conda "$GECKODRIVER" geckodriver=0.37.1
    export PATH=$PATH:$GECKODRIVER/bin
    use_xvfb
}

run_checks() {
    check "conformance and scenes" scripts/test-web --browser=firefox --capture=no
}
