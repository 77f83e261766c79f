# shellcheck shell=bash
# Windows on X servers of every depth, with the system's Mesa and then a current one.
source scripts/test-drivers.d/current-mesa.sh

enter() {
    prepare_to_test
    need_packages "ImageMagick, to read the screen" imagemagick
}

# Depth 32 is a visual and not a screen. The window tests choose it; the demo takes the screen's.
check_depths() {
    check "$1: the window tests" run_tests windows::
    check_windows "$1" x11-24
    # Here `vulkan` and `wgpu` may decline the window, for reasons that the tests check. Another must then take it.
    check_windows "$1" x11-16 gles2 gles3 gl3 default
    check_windows "$1" x11-30 gles2 gles3 gl3 default
}

run_checks() {
    build_programs
    check_depths system
    use_current_mesa
    check_current_mesa
    check_depths current
}
