# shellcheck shell=bash
# WebGL 1 and 2 in WebKitGTK, which shares its engine with Safari.
source scripts/test-drivers.d/xvfb.sh

enter() {
    prepare_to_test
    need_packages "WebKitGTK and its WebDriver" webkit2gtk-driver
    use_xvfb
}

run_checks() {
    check "conformance and scenes" scripts/test-web --browser=webkit --capture=no
}
