# shellcheck shell=bash
# The Mesa and the validation layer of Debian unstable, which are the newest that have OpenGL ES.

SID=$DRIVERS/sid

enter() {
    local host
    prepare_to_draw
    unpack_once "$SID" from_suite "$SID" sid \
        libegl1 libegl-mesa0 libgles2 libgl1 mesa-vulkan-drivers vulkan-validationlayers libvulkan1
    launcher=("$PWD/scripts/test-drivers.d/run-on-suite" "$SID")
    host=$(rustc --print host-tuple | tr a-z- A-Z_)
    export "CARGO_TARGET_${host}_RUNNER=${launcher[*]}"
}

run_checks() {
    local mesa layer backend
    mesa=$(unpacked_version "$SID" libegl-mesa0)
    layer=$(unpacked_version "$SID" vulkan-validationlayers)
    build_programs
    check "GL is Mesa $mesa" runs_on "Mesa $mesa" gles2 gles3 gl3
    for backend in wgpu vulkan; do
        check "$backend is on Mesa $mesa, under layer $layer" validates_with "$SID" $backend
    done
    check "conformance" run_tests conformance::
    check "scenes" compare_scenes scenes
}
