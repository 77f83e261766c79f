//! Prints every public item of the crate whose rustdoc JSON is named, one to a line.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: list-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // A program can rely on `Send` and `Sync`. The other automatic traits would bury them.
    let is_noise = |line: &str| ["Freeze for", "Unpin for", "UnwindSafe for"].iter().any(|name| line.contains(name));
    // An `impl` line stands for its methods.
    let is_derived = |line: &str| {
        ["::clone(", "::fmt(", "::eq(", "::hash<", "::cmp(", "::partial_cmp(", "serialize<"]
            .iter()
            .any(|name| line.contains(name))
    };
    for line in api.items().map(ToString::to_string).filter(|line| !is_noise(line) && !is_derived(line)) {
        println!("{line}");
    }
    Ok(())
}
