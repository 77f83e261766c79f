//! Edits a program's GLSL ES 100 so that it is sure to cover one pixel, and soon, whatever its inputs.
//!
//! Each edit hangs on a condition that the driver's compiler cannot know, so it drops none of the author's code, and
//! the twin takes all that the program does.

/// False in a proof, whose depth range starts at 0. This uniform needs no declaration, and both stages have it.
const CONDITION: &str = "#define TC_IN_EARNEST (gl_DepthRange.near > 0.5)\n";
const GUARDED_DISCARD: &str = "#define discard if (TC_IN_EARNEST) discard\n";
/// A loop of up to this many iterations ends soon enough. An added exit would cost instructions, or hinder unrolling.
const SHORT_LOOP: u32 = 64;

/// The vertex stage's triangle covers the viewport, if `attribute` is 0, 1 and 2 at its corners.
pub(super) fn vertex(source: &str, attribute: &str) -> String {
    let mut twin = guarded(source, "");
    // The last is the outermost, where an emulation has put one around another.
    if let Some(start) = twin.rfind("void main(") {
        twin.insert_str(start + "void ".len(), "tc_proved_");
    }
    twin + &format!(
        "\nvoid main() {{
    tc_proved_main();
    vec2 tc_corner = vec2(equal(vec2(float({attribute})), vec2(1.0, 2.0))) * 4.0 - 1.0;
    gl_Position = TC_IN_EARNEST ? gl_Position : vec4(tc_corner, 0.0, 1.0);
}}\n"
    )
}

pub(super) fn fragment(source: &str) -> String {
    guarded(source, GUARDED_DISCARD)
}

/// Leaves long loops at once. With uniforms of zero, one that steps by a uniform would run until the GPU is reset.
fn guarded(source: &str, defines: &str) -> String {
    let mut lines = source.lines();
    let mut twin = [lines.next().unwrap_or_default(), "\n", CONDITION, defines].concat();
    for line in lines {
        twin.extend([line, "\n"]);
        if starts_long_loop(line) {
            twin += "if (!TC_IN_EARNEST) break;\n";
        }
    }
    twin
}

/// The compiler prints each loop as `for (int i = FIRST; i < END; STEP) {`, with numbers.
fn starts_long_loop(line: &str) -> bool {
    let code = line.split("//").next().unwrap_or_default().trim();
    let Some(header) = code.strip_prefix("for (").and_then(|rest| rest.strip_suffix(") {")) else { return false };
    let mut numbers = header.split([' ', ';']).filter_map(|word| word.parse::<f64>().ok());
    let (Some(first), Some(end)) = (numbers.next(), numbers.next()) else { return true };
    ((end - first) / numbers.next().unwrap_or(1.0)).abs() > SHORT_LOOP.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_loops_get_an_exit() {
        let cases = [
            ("    for (int i = 0; i < 16000000; i++) {", true),
            ("for (int i_2 = 80; i_2 > -1; i_2--) { // why", true),
            ("for (int i = 0; i < COUNT; i++) {", true),
            ("for (int i = 0; i < 64; i++) {", false),
            ("for (int k = 506; k < 512; k++) {", false),
            ("for (int k = 0; k < 506; k += 22) {", false),
            ("// for (int i = 0; i < 99; i++) {", false),
        ];
        for (line, expected) in cases {
            assert_eq!(starts_long_loop(line), expected, "{line}");
        }
    }
}
