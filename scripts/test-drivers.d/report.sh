# shellcheck shell=bash
# The list of results that ends a part's run.

results=()

start_report() {
    PART=$1
    OUT=$DRIVERS/results/$PART
    rm -rf "$OUT"
    mkdir -p "$OUT"
}

# check TITLE COMMAND... notes whether COMMAND succeeds, and goes on either way. It runs in a subshell.
check() {
    local title=$1 start=$SECONDS status verdict=passed
    shift
    echo "== $PART: $title"
    # As the left side of `||`, a function would go on after one of its commands had failed.
    set +e
    (
        set -e
        "$@"
    )
    status=$?
    set -e
    ((status == 0)) || verdict=FAILED
    results+=("$(printf '%s %5d s  %s' $verdict $((SECONDS - start)) "$title")")
}

finish_report() {
    echo "== $PART: $SECONDS s, with pictures and logs in $OUT"
    printf '%s\n' "${results[@]}"
    [[ ${results[*]} != *FAILED* ]]
}

fail() {
    echo "error: $*" >&2
    return 1
}
