# shellcheck shell=bash
# A current Mesa under a current validation layer.
source scripts/test-drivers.d/current-mesa.sh

enter() {
    use_current_mesa
}

run_checks() {
    local backend
    build_programs
    check "GL is Mesa $BACKPORT_VERSION" runs_on "Mesa $BACKPORT_VERSION" gles2 gles3 gl3
    for backend in wgpu vulkan; do
        check "$backend is on Mesa $LAVAPIPE_VERSION, under layer $LAYER_VERSION" validates_with "$MESA_VULKAN" $backend
    done
    check "conformance" run_tests conformance::
    check "scripts/run" scripts/run
}
