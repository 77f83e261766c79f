# shellcheck shell=bash
# A Windows build under Wine, whose WGL and Vulkan forward to the system's Mesa.
source scripts/test-drivers.d/xvfb.sh

WINE=$DRIVERS/wine

make_prefix() {
    local system=$WINEPREFIX/drive_c/windows/system32
    wine wineboot --init
    wine winecfg -v win10
    [[ -e $system/bcryptprimitives.dll ]] ||
        x86_64-w64-mingw32-gcc -shared scripts/test-drivers.d/bcryptprimitives.c -o "$system/bcryptprimitives.dll"
}

enter() {
    prepare_to_draw
    need_packages "Wine, and a compiler for Windows" wine wine64 g++-mingw-w64-x86-64-win32 libglx-mesa0
    need_packages "xdotool and ImageMagick, to look at windows" xdotool imagemagick
    # Its own target folder, so that this long build does not lock the native one.
    export CARGO_BUILD_TARGET=x86_64-pc-windows-gnu CARGO_TARGET_DIR=$WINE/target EXE_SUFFIX=.exe
    [[ -d $(rustc --print target-libdir --target $CARGO_BUILD_TARGET) ]] || rustup target add $CARGO_BUILD_TARGET
    use_xvfb
    # Without Mono and Gecko, which Wine would offer to download, and without entries in the desktop's menus.
    # Without Direct3D 12, for which Wine 8 cannot compile wgpu's compute shaders.
    export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,d3d12=" WINEPREFIX=$WINE/prefix WINEDEBUG=-all
    WINEPATH=$(dirname "$(x86_64-w64-mingw32-g++ -print-file-name=libstdc++-6.dll)")
    export WINEPATH CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
    # shellcheck disable=SC2034 # scripts/test-drivers reads it
    launcher=(wine)
    at_exit "wineserver --kill"
    mkdir -p "$WINE"
    unpack_once "$WINEPREFIX" make_prefix
}

run_checks() {
    wine --version
    build_programs
    # Wine's WGL has no ES.
    check "gl3, wgpu and vulkan open" runs_on llvmpipe gl3 wgpu vulkan
    # The suite needs validation, and Debian and conda-forge have no Windows build of Vulkan's layer.
    TERCET_TEST_BACKENDS=gl3 check "conformance on gl3" run_tests conformance::
    check "scenes" compare_scenes scenes --backends gl3,wgpu,vulkan --no-validation
    check_windows Windows current gl3 wgpu vulkan
}
