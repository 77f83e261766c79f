# shellcheck shell=bash
# The drivers of tests/stand-ins, which forward to the system's and do what the specifications allow.
# STAND_IN and TERCET_VULKAN_ACTS say how they behave; each crate's documentation has the list.

STAND_INS=$DRIVERS/stand-ins

enter() {
    prepare_to_test
    # As the tests' dependencies they are built where the tests look for them.
    cargo test --locked --test all --no-run
    mkdir -p "$STAND_INS"
    cp --remove-destination "$TARGET/debug/deps/libtercet_egl_stand_in.so" "$STAND_INS/libEGL.so.1"
    cp --remove-destination "$TARGET/debug/deps/libtercet_vulkan_stand_in.so" "$STAND_INS"
    cat >"$STAND_INS/vulkan.json" <<END
{"file_format_version": "1.0.0", "ICD": {"library_path": "./libtercet_vulkan_stand_in.so", "api_version": "1.3.0"}}
END
    # Only for what `program` starts: the tests put the stand-ins in place themselves.
    # shellcheck disable=SC2034 # scripts/test-drivers reads it
    launcher=(
        env -u VK_DRIVER_FILES
        LD_LIBRARY_PATH="$STAND_INS" STAND_IN_REAL_EGL="$(realpath "$(cc -print-file-name=libEGL.so.1)")"
        VK_ICD_FILENAMES="$STAND_INS/vulkan.json" TERCET_VULKAN_REAL_DRIVER=libvulkan_lvp.so
    )
}

# reports PATTERN fails unless a line of `tercet info` matches.
reports() {
    program tercet info | grep -E "$1" || fail "\`tercet info\` has no line that matches $1"
}

run_checks() {
    build_programs
    check "the tests" run_tests stand_ins

    # All the behaviours at once under which the scenes must come out as on any other driver.
    export STAND_IN=egl14,needs_color,few_units,ext_srgb,raw_blits,coarse_frag_coord,coarse_output,coarse_functions
    export TERCET_VULKAN_ACTS=Amd,Android,SmallIndices,PlainRobustness
    STAND_IN=old_version check "GL is on its stand-in" reports '^gl3 .* only version .2\.1'
    check "Vulkan is on its stand-in" reports '^uniform_size .* 16384 +16384$'
    check "scenes" compare_scenes scenes
}
