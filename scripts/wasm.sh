# shellcheck shell=bash
# Sourced by the scripts that build for a browser, from the repository's root.
source scripts/prepare.sh

WASM=wasm32-unknown-unknown

has_wasm_target() {
    [[ -d $(rustc --print target-libdir --target $WASM) ]]
}

need_wasm_target() {
    need_packages "a linker, and Python" gcc libc6-dev python3
    need_rust
    has_wasm_target && return
    local toolchain=$TARGET/conda-rust
    if [[ ! -x $toolchain/bin/cargo ]]; then
        command -v rustup >/dev/null && rustup target add $WASM && return
        local conda
        conda=$(find_conda) || {
            echo "error: this needs Rust's $WASM target, and neither rustup nor conda can install it here" >&2
            return 1
        }
        echo "Installing Rust with its $WASM target from conda-forge, in $toolchain" >&2
        "$conda" create -y -q -p "$toolchain" -c conda-forge rust=1.96.0 "rust-std-$WASM=1.96.0" >&2
    fi
    export PATH="$toolchain/bin:$PATH"
}

build_bindgen() {
    cargo build --locked --manifest-path web/bindgen/Cargo.toml --target-dir "$TARGET/bindgen"
}

# make_site MODULE PAGE FOLDER NAME fills FOLDER with index.html, NAME.js and NAME_bg.wasm.
make_site() {
    build_bindgen
    "$TARGET/bindgen/debug/tercet-bindgen" "$TARGET/$WASM/$1" "$3" "$4"
    cp "$2" "$3/index.html"
}
