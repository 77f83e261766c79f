# shellcheck shell=bash
# A private X server for the rest of the run, for drivers that need one even to draw offscreen.

use_xvfb() {
    local number output
    need_packages "Xvfb" xvfb
    exec {output}< <(exec Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24 2>/dev/null)
    at_exit "kill $!"
    read -r number <&"$output" || fail "Xvfb did not start"
    export DISPLAY=:$number
    unset WAYLAND_DISPLAY
}

# at_exit COMMAND runs it before those that were given earlier.
at_exit() {
    exit_commands="$1 || true; ${exit_commands-}"
    trap 'eval "$exit_commands"' EXIT
}
