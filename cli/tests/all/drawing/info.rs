use super::{BACKENDS, Folder, Outcome, column, items};

#[test]
fn json_describes_all_five_backends_and_the_environment_picks_the_default() {
    let mut command = Folder::with(&[]).command("info --json");
    let info = Outcome::of(command.current_dir(".").env("TERCET_BACKEND", "gl3,vulkan")).exits(0).json();
    let backends = items(&info["backends"]);
    assert_eq!(column(backends, "name"), BACKENDS);
    assert_eq!(column(backends, "target"), ["glsl100", "glsl300", "glsl330", "wgsl", "spirv"]);
    assert!(backends.iter().all(|backend| backend["limits"]["texture_size"].as_u64().unwrap() >= 2048));
    assert_eq!(info["default"], "gl3");
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_backend_is_listed_with_its_reason() {
    let folder = Folder::with(&[]);
    let text = Outcome::of(super::without_vulkan(&mut folder.command("info"))).exits(0).stdout;
    assert!(text.contains("\nvulkan  missing: ") && text.contains("(default)") && text.contains("Compute"), "{text}");
}

#[test]
fn a_forced_workaround_is_listed_and_a_misspelt_one_refused() {
    let folder = Folder::with(&[]);
    let info = |line, overrides| Outcome::of(folder.command(line).env("TERCET_DRIVER", overrides));
    let text = info("info", "no_timers").exits(0).stdout;
    assert!(text.contains("\ngl3     no_timers: `Feature::Timers` is absent"), "{text}");

    let json = info("info --json", "no_timers").exits(0).json();
    let gl3 = &json["backends"][2];
    assert!(column(items(&gl3["workarounds"]), "name").contains(&"no_timers"));
    assert_eq!(gl3["features"]["Timers"], "absent");

    let refusal = info("info", "no_timer").exits(1).stderr;
    assert!(refusal.contains("TERCET_DRIVER: `no_timer` is no workaround"), "{refusal}");
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::with(&[]);
    for line in [
        "",
        "info --verbose",
        "parity",
        "parity a.wgsl --backend metal",
        "parity a.wgsl --set tint",
        "render a.wgsl --out a.png",
        "render a.wgsl --backend gl3 --out a.png --size 0x4",
        "render a.wgsl --backend gl3 --out a.png --size 64",
    ] {
        assert_eq!(folder.tercet(line).exits(2).stdout, "");
    }
}
