# shellcheck shell=bash
# Fetches and builds what scripts/test-boards runs. Debian builds the boards' drivers for Arm only.

ARM=aarch64-unknown-linux-gnu
MESA_SUITE=trixie

need_cross_compiler() {
    need_packages "a compiler and linker for aarch64" gcc-aarch64-linux-gnu libc6-dev-arm64-cross
}

# unpack_mesa FOLDER fills FOLDER/arm64 with a system that has Mesa, its shims and Python, and puts qemu beside it.
unpack_mesa() {
    local system=$1/arm64 host=$1/host
    local arm=(-o APT::Architecture=arm64 -o APT::Architectures=arm64)
    prepare_apt "$system/apt" $MESA_SUITE $MESA_SUITE-backports
    apt_in "$system/apt" "${arm[@]}" update --error-on=any
    apt_in "$system/apt" "${arm[@]}" install -y --download-only --no-install-recommends -t $MESA_SUITE-backports \
        mesa-drm-shim libegl-mesa0 libegl1 libgles2 python3
    extract_downloads "$system"

    # It is linked statically, so it needs none of that suite's libraries.
    prepare_apt "$host/apt" $MESA_SUITE
    (cd "$host/apt/archives" && apt_in "$host/apt" download qemu-user)
    extract_downloads "$host"
    mv "$host/usr/bin/qemu-aarch64" "$1"
    rm -r "$host"

    aarch64-linux-gnu-gcc -shared -fPIC -o "$system/gaps.so" scripts/test-boards.d/gaps.c
}

need_mesa() {
    need_packages "Python" python3
    [[ -z ${BOARDS_MESA-} ]] || return 0
    need_cross_compiler
    BOARDS_MESA=$DRIVERS/boards
    unpack_once "$BOARDS_MESA" unpack_mesa "$BOARDS_MESA"
}

need_tercet() {
    [[ -z ${BOARDS_TERCET-} ]] || return 0
    prepare_to_draw
    cargo build --locked -p tercet-cli
    BOARDS_TERCET=$TARGET/debug/tercet
}

need_arm_target() {
    need_rust
    [[ -d $(rustc --print target-libdir --target $ARM) ]] && return
    command -v rustup >/dev/null && rustup target add $ARM && return
    local toolchain=$DRIVERS/rust-for-arm
    unpack_once "$toolchain" from_conda "$toolchain" rust=1.96.0 "rust-std-$ARM=1.96.0"
    export PATH="$toolchain/bin:$PATH"
}

# With `gles2` alone, and in a folder of its own, since those features would rebuild what the tests share.
need_demo() {
    [[ -z ${BOARDS_DEMO-} ]] || return 0
    need_packages "a linker" gcc libc6-dev
    need_cross_compiler
    need_arm_target
    local build=$TARGET/boards/build
    CARGO_BUILD_BUILD_DIR=$build CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        cargo build --locked -p tercet-demo --no-default-features --target $ARM --target-dir "$build"
    BOARDS_DEMO=$build/$ARM/debug/tercet-demo
}
