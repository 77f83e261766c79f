use super::*;

const HEAD: &str = "uniform vec4 u[8];\nuniform sampler2D t;\nvarying vec4 v;\nattribute vec4 p;\n";
/// Opens a loop that stays a loop.
const OPEN_LOOP: &str = "vec4 s = vec4(0.0); for (int i = 0; i < 1000; i++) { if (float(i) >= u[0].x) { break; }";

fn estimate_of(stage: Stage, functions: &str, main: &str) -> Estimate {
    estimate(&format!("{HEAD}{functions}\nvoid main() {{ {main} }}"), &Glsl::default(), stage).unwrap()
}

fn fragment(gpu: Gpu, functions: &str, main: &str) -> Cost {
    estimate_of(Stage::Fragment, functions, main).cost(gpu).unwrap()
}

#[test]
fn constants_fold_through_macros_calls_and_branches() {
    let helper = "#ifndef MODE\n#define MODE vec4(0, 1, 2, 3)\n#endif\nconst highp vec4 mode = MODE;
        vec4 f(vec4 x, vec4 how, out float y) {
            y = how.y; if (how.x > 0.5) { return sin(x); } return how.z > 1.5 ? x * x : cos(x); }";
    for gpu in Gpu::ALL {
        let folded = fragment(gpu, helper, "float y; vec4 c = f(v, mode, y); gl_FragColor = c * y;");
        assert_eq!(folded, fragment(gpu, "", "gl_FragColor = v * v;"));
    }
}

#[test]
fn dead_and_repeated_code_costs_nothing() {
    let wasteful = fragment(Gpu::Gc2000, "", "vec4 dead = cos(v); gl_FragColor = sin(v) * sin(v);");
    assert_eq!(wasteful, fragment(Gpu::Gc2000, "", "vec4 s = sin(v); gl_FragColor = s * s;"));
}

#[test]
fn only_short_loops_are_unrolled() {
    let instructions = |count: u32| {
        let main = format!("vec4 s = v; for (int i = 0; i < {count}; i++) {{ s = s * s + v; }} gl_FragColor = s;");
        fragment(Gpu::Gc2000, "", &main).instructions
    };
    assert!((32..48).contains(&instructions(32)) && instructions(33) < 12, "{}", instructions(32));
}

#[test]
fn values_that_wait_take_registers() {
    let registers = |count: u32| {
        let main = format!(
            "vec4 a[{count}]; for (int i = 0; i < {count}; i++) {{ a[i] = v * (float(i) + 2.5); }}
            {OPEN_LOOP} for (int j = 0; j < {count}; j++) {{ s = s * s + a[j]; }} }} gl_FragColor = s;"
        );
        fragment(Gpu::VideoCore4, "", &main).registers
    };
    assert!((16..32).contains(&registers(4)) && registers(20) > 80, "{} and {}", registers(4), registers(20));
}

#[test]
fn videocore_takes_only_loops_that_all_vertices_leave_together() {
    for (bound, obstacle) in
        [("u[1].x", None), ("p.x", Some(Obstacle::DivergentLoop)), ("s.x", Some(Obstacle::DivergentLoop))]
    {
        let main = format!("{OPEN_LOOP} if (float(i) > {bound}) {{ break; }} s += p; }} gl_Position = s;");
        assert_eq!(estimate_of(Stage::Vertex, "", &main).cost(Gpu::VideoCore4).unwrap().obstacle, obstacle, "{bound}");
    }
}

#[test]
fn what_crashes_lima_is_told_from_what_is_like_it() {
    for (body, end, obstacle) in [
        ("s += u[(i > 3 ? 3 : i) + 1];", "", Some(Obstacle::SelectOfNextValue)),
        ("s += u[i == 3 ? 0 : i + 1];", "", Some(Obstacle::SelectOfNextValue)),
        ("s += u[(i > 3 ? 3 : i) + 2];", "", None),
        ("s += u[int(min(float(i), 3.0)) + 1];", "", None),
        ("s += v; if (s.x > 3.0) { d = true; }", "if (d) { discard; }", Some(Obstacle::DiscardByFlag)),
        ("s += v;", "if (s.x > 3.0) { discard; }", None),
    ] {
        let estimate =
            estimate_of(Stage::Fragment, "", &format!("bool d = false; {OPEN_LOOP} {body} }} {end} gl_FragColor = s;"));
        assert_eq!(estimate.cost(Gpu::Mali400).unwrap().obstacle, obstacle, "{body}");
        assert_eq!(estimate.crash("Mali450", false).is_some(), obstacle.is_some());
        assert_eq!(estimate.crash("Mali-450 MP", false), None);
    }
}

#[test]
fn code_that_doubles_with_each_call_is_cut_short() {
    let level = |at: u32| format!("vec4 f{at}(vec4 x) {{ return f{0}(f{0}(x)); }}\n", at - 1);
    let functions = "vec4 f0(vec4 x) { return x * x + v; }\n".to_owned() + &(1..=60).map(level).collect::<String>();
    assert_eq!(fragment(Gpu::VideoCore4, &functions, "gl_FragColor = f60(v);").obstacle, Some(Obstacle::TooLarge));
}
