# shellcheck shell=bash
# Native ANGLE on SwiftShader, as Debian's Chromium has them. After 150, its libEGL.so and libGLESv2.so are stubs.

CHROMIUM_VERSION=150
ANGLE=$DRIVERS/angle

unpack_angle() {
    local version
    version=$(apt-cache madison chromium-common | awk -v major="$1." 'index($3, major) == 1 { print $3; exit }')
    [[ $version ]] || fail "apt knows no chromium-common $1"
    mkdir "$ANGLE"
    (cd "$ANGLE" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "chromium-common=$version")
    dpkg-deb --extract "$ANGLE"/*.deb "$ANGLE/package"
    # ANGLE looks for the others beside itself.
    mv "$ANGLE"/package/usr/lib/chromium/{lib{EGL,GLESv2,vk_swiftshader}.so,libvulkan.so.1,vk_swiftshader_icd.json} \
        "$ANGLE"
    rm -r "$ANGLE/package" "$ANGLE"/*.deb
    ln -s libEGL.so "$ANGLE/libEGL.so.1"
    ln -s libGLESv2.so "$ANGLE/libGLESv2.so.2"
}

enter() {
    prepare_to_draw
    need_packages "what ANGLE links" libxnvctrl0
    unpack_once "$ANGLE" unpack_angle $CHROMIUM_VERSION
    search_first "$ANGLE"
    export ANGLE_DEFAULT_PLATFORM=swiftshader
    # The scenes are compared with `wgpu`, which must then have the same rasteriser.
    use_vulkan_driver "$ANGLE/vk_swiftshader_icd.json"
}

takes_a_screenshot() {
    TERCET_BACKEND=$1 program screenshot "$OUT/screenshot-$1.png" | grep "^$1 drew"
    python_check screenshot.py "$OUT/screenshot-$1.png"
}

use_exact_versions() {
    need_packages "EGL's headers" libegl-dev
    mkdir "$OUT/exact-version"
    cc -shared -fPIC scripts/test-drivers.d/exact-version.c -o "$OUT/exact-version/libEGL.so.1" \
        -Wl,--no-as-needed "$ANGLE/libEGL.so"
    search_first "$OUT/exact-version"
}

run_checks() {
    local backend
    build_programs
    check "gles2 and gles3 are on ANGLE" runs_on "ANGLE.*SwiftShader" gles2 gles3
    for backend in gles2 gles3; do
        check "the screenshot example on $backend" takes_a_screenshot $backend
    done
    TERCET_TEST_BACKENDS=gles2,gles3 check "conformance" run_tests conformance::
    check "scenes" compare_scenes scenes --backends gles2,gles3,wgpu

    use_exact_versions
    check "ES 2.0: gles2 is on ANGLE's" runs_on "ANGLE.*SwiftShader.*OpenGL ES 2\\.0" gles2
    check "ES 2.0: the screenshot example" takes_a_screenshot gles2
    TERCET_TEST_BACKENDS=gles2-bare,gles2 check "ES 2.0: conformance" run_tests conformance::
    check "ES 2.0: scenes" compare_scenes scenes-es2 --backends gles2,wgpu
}
