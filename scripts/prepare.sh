# shellcheck shell=bash
# Sourced by the other scripts, from the repository's root: installs what they need and is missing.

export PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
TARGET="${CARGO_TARGET_DIR:-$PWD/target}"
export TARGET
# Without this, as in a container, Mesa prints an error each time Vulkan starts.
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}"

# Installs those of the named Debian packages that are missing. $1 says what they are, for other systems.
need_packages() {
    local what=$1 package missing=() as_root=()
    shift
    if ! command -v apt-get >/dev/null; then
        echo "This needs $what. On Debian the packages are: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing $what: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_rust() {
    command -v cargo >/dev/null && return
    need_packages "curl, to fetch Rust" curl ca-certificates
    echo "Installing Rust with rustup, in ${CARGO_HOME:-$HOME/.cargo}" >&2
    curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
}

# The software drivers mean that no GPU is needed.
prepare_to_draw() {
    need_packages "a linker, and EGL and Vulkan drivers" gcc libc6-dev \
        libegl1 libegl-mesa0 libgl1 libgles2 libgl1-mesa-dri libvulkan1 mesa-vulkan-drivers
    need_rust
}

need_chromium() {
    command -v chromium >/dev/null && return
    if grep -qsx 'ID=ubuntu' /etc/os-release; then
        need_packages "Chromium" chromium-browser
    else
        need_packages "Chromium" chromium
    fi
}

# Sets PYTHON_WEB to a Python that has what the browser tests import.
need_playwright() {
    local home=$TARGET/python-web wanted=web/tests/requirements.txt
    export PYTHON_WEB=$home/bin/python
    cmp -s $wanted "$home/requirements.txt" && return
    need_packages "Python's venv" python3-venv
    echo "Installing Playwright and pytest in $home" >&2
    python3 -m venv "$home"
    "$PYTHON_WEB" -m pip install -q --disable-pip-version-check --no-compile -r $wanted
    cp $wanted "$home"
}

# Prints the first of the programs that can install from conda-forge, and fails if there is none.
find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

# Puts a current spirv-val first on the path. Debian 12's passes modules that current drivers and layers refuse.
need_spirv_val() {
    local version=2026.4 home=$TARGET/drivers/spirv-tools conda
    if ! compgen -G "$home/conda-meta/spirv-tools-$version-*" >/dev/null; then
        if ! conda=$(find_conda); then
            echo "Without micromamba, mamba or conda, the system's spirv-val stands in for $version" >&2
            need_packages "the SPIR-V validator" spirv-tools
            return
        fi
        echo "Installing SPIRV-Tools $version from conda-forge, in $home" >&2
        rm -rf "$home"
        "$conda" create -y -q -p "$home" -c conda-forge "spirv-tools=$version" >&2
    fi
    export PATH="$home/bin:$PATH"
}

prepare_to_test() {
    prepare_to_draw
    need_packages "the Vulkan validation layer, the GLSL validator, Xvfb and Python" \
        vulkan-validationlayers glslang-tools python3 \
        xvfb xauth xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2 libx11-xcb1
    need_spirv_val
    need_chromium
}
