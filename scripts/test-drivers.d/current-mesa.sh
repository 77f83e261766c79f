# shellcheck shell=bash
# The newest Mesa, Vulkan loader and validation layer that load with the system's libc.
#
# Vulkan is conda-forge's. Its Mesa has no OpenGL ES and no Wayland, so GL is from Debian's backports.

LAVAPIPE_VERSION=26.2.3
LAYER_VERSION=1.4.341
LOADER_VERSION=1.4.357
MESA_VULKAN=$DRIVERS/mesa-vulkan
MESA_BACKPORT=$DRIVERS/mesa-backport

unpack_vulkan() {
    from_conda "$MESA_VULKAN" "$@"
    # Lavapipe finds its libraries itself, but for those of which the program may already have loaded older ones.
    mkdir "$MESA_VULKAN/exposed"
    ln -sr "$MESA_VULKAN"/lib/{libvulkan.so.1,libstdc++.so.6,libgcc_s.so.1,libdrm.so.2,libxcb*.so.?} \
        "$MESA_VULKAN/exposed"
    sed -i "s|\"library_path\": \"|&$MESA_VULKAN/lib/|" "$MESA_VULKAN"/share/vulkan/explicit_layer.d/*.json
}

use_current_mesa() {
    prepare_to_draw
    unpack_once "$MESA_VULKAN" unpack_vulkan \
        mesa-lavapipe=$LAVAPIPE_VERSION vulkan-validation-layers=$LAYER_VERSION libvulkan-loader=$LOADER_VERSION
    unpack_once "$MESA_BACKPORT" from_backports "$MESA_BACKPORT" libegl-mesa0 libglx-mesa0 mesa-vulkan-drivers
    BACKPORT_VERSION=$(unpacked_version "$MESA_BACKPORT" libegl-mesa0)
    search_first "$MESA_VULKAN/exposed" "$MESA_BACKPORT/usr/lib/$(uname -m)-linux-gnu"
    use_vulkan_driver "$MESA_VULKAN"/share/vulkan/icd.d/lvp_icd*.json
    # Versions of Mesa resize the cache's mapped index, which ends any other version that is running with SIGBUS.
    export MESA_SHADER_CACHE_DIR=$MESA_VULKAN/shader-cache
    export VK_LAYER_PATH=$MESA_VULKAN/share/vulkan/explicit_layer.d
}

# Proves that every backend is on these drivers.
check_current_mesa() {
    local backend
    check "GL is Mesa $BACKPORT_VERSION" runs_on "Mesa $BACKPORT_VERSION" gles2 gles3 gl3
    for backend in wgpu vulkan; do
        check "$backend is on Mesa $LAVAPIPE_VERSION, under layer $LAYER_VERSION" validates_with "$MESA_VULKAN" $backend
    done
}
