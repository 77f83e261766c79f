# shellcheck shell=bash
# Windows on Weston, with the system's Mesa and then that of Debian's backports.
source scripts/test-drivers.d/current-mesa.sh

enter() {
    prepare_to_test
    need_packages "Weston, and ImageMagick to read the screen" weston imagemagick
}

run_checks() {
    build_programs
    weston --version
    check_windows system wayland-headless
    check_windows system wayland-nested
    use_current_mesa
    # conda-forge's lavapipe has no Wayland.
    use_vulkan_driver "$MESA_BACKPORT"/usr/share/vulkan/icd.d/lvp_icd*.json
    check "GL and Vulkan are Mesa $BACKPORT_VERSION" runs_on "Mesa $BACKPORT_VERSION" gles2 gles3 gl3 wgpu
    check_windows backport wayland-headless
    check_windows backport wayland-nested
}
