# shellcheck shell=bash
# Puts drivers under the target folder, so that the system's stay as they are.

DRIVERS=$(realpath -m "$TARGET/drivers")

# unpack_once FOLDER COMMAND... runs `COMMAND...` to fill FOLDER, unless the same command has already filled it.
unpack_once() {
    local folder=$1 lock
    shift
    mkdir -p "$DRIVERS"
    exec {lock}>"$folder.lock"
    flock "$lock"
    if [[ $(cat "$folder/.unpacked" 2>/dev/null) != "$*" ]]; then
        echo "Unpacking in $folder" >&2
        rm -rf "$folder"
        "$@" >&2
        echo "$*" >"$folder/.unpacked"
    fi
    exec {lock}>&-
}

# from_conda FOLDER PACKAGE...
from_conda() {
    local conda
    conda=$(find_conda) || {
        echo "error: this needs micromamba, mamba or conda, to fetch from conda-forge: ${*:2}" >&2
        return 1
    }
    "$conda" create -y -q -p "$1" --override-channels -c conda-forge "${@:2}"
}

# apt_in FOLDER ARGUMENT... is apt-get with the lists, the cache and the installed packages that FOLDER has.
apt_in() {
    local state=$1
    apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true \
        -o Acquire::Languages=none -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
        -o Dir::Cache="$state" -o Dir::State="$state" -o Dir::State::status="$state/status" \
        -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=- "${@:2}"
}

debian_mirror() {
    local mirrors
    # shellcheck disable=SC2016 # apt expands this itself
    mirrors=$(apt-get indextargets --no-release-info --format '$(REPO_URI)')
    grep -m1 '/debian/$' <<<"$mirrors" || fail "apt has no Debian mirror"
}

debian_release() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# prepare_apt FOLDER SUITE... gives `apt_in FOLDER` these suites, on a system where nothing is installed.
prepare_apt() {
    local state=$1 mirror suite
    mirror=$(debian_mirror)
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    for suite in "${@:2}"; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$state/sources.list"
    apt_in "$state" update --error-on=any
}

# extract_downloads FOLDER unpacks what apt has fetched in FOLDER/apt, and lists the versions in FOLDER/versions.
extract_downloads() {
    local archive
    for archive in "$1"/apt/archives/*.deb; do
        dpkg-deb --extract "$archive" "$1"
        dpkg-deb --show "$archive"
    done >"$1/versions"
    rm -r "$1/apt"
}

# from_suite FOLDER SUITE PACKAGE... unpacks the packages with all that they depend on, the suite's libc included.
from_suite() {
    prepare_apt "$1/apt" "$2"
    apt_in "$1/apt" install -y --download-only --no-install-recommends "${@:3}"
    extract_downloads "$1"
}

# from_backports FOLDER PACKAGE... unpacks this release's backports of the packages, and what the system lacks for them.
from_backports() {
    local release
    release=$(debian_release)
    prepare_apt "$1/apt" "$release" "$release-backports"
    cp /var/lib/dpkg/status "$1/apt/status"
    apt_in "$1/apt" install -y --download-only --no-install-recommends --reinstall -t "$release-backports" "${@:2}"
    extract_downloads "$1"
}

# unpacked_version FOLDER PACKAGE prints the upstream version, without Debian's epoch and revision.
unpacked_version() {
    sed -nE "s/^$2(:\w+)?\t([0-9]+:)?([0-9.]*[0-9]).*/\3/p" "$1/versions" | grep .
}

# search_first FOLDER... has programs load their libraries from there.
search_first() {
    local IFS=:
    export LD_LIBRARY_PATH="$*${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

# Not with VK_DRIVER_FILES, which would override the tests that choose a driver of their own.
use_vulkan_driver() {
    unset VK_DRIVER_FILES
    export VK_ICD_FILENAMES=$1
}
