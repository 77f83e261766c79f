//! Pointers to parts of variables, which the compiler rewrites for the targets that go through naga.

use super::{draw_row, pipeline};
use crate::harness::{compile, on_every_backend};

const SOURCE: &str = "
struct State { other: f32, seed: f32, list: array<f32, 3> }
var<private> global: State;
var<private> calls: i32;

fn next(seed: ptr<function, f32>, steps: array<f32, 2>) -> f32 { *seed += steps[1]; return *seed; }
fn bump(value: ptr<private, f32>) { *value += 7.0; }
fn sum(a: ptr<function, f32>, b: ptr<function, f32>) -> f32 { return *a + *b; }
fn pass_on(state: ptr<function, State>) { next(&(*state).other, array<f32, 2>(0, 9)); }
fn counted() -> i32 { calls++; return calls; }

@vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index == 1u) * 4.0 - 1.0, f32(index == 2u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn show(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var state = State(1, 2, array(10.0, 20.0, 30.0));
    let first = next(&state.seed, array(0.0, 3.0));
    next(&state.list[counted()], array<f32, 2>(0, next(&state.seed, array(0.0, 1.0))));
    var index = calls + 1;
    let last = &state.list[index];
    index = 0;
    next(last, array(0.0, 4.0));
    pass_on(&state);
    bump(&global.list[calls]);
    if position.x < 1.0 {
        return vec4f(first, state.list[0], state.list[1], state.list[2]) / 255.0;
    }
    return vec4f(sum(&state.seed, &state.other), global.list[1], f32(calls), global.list[0]) / 255.0;
}";

#[test]
fn a_function_changes_just_the_part_that_it_is_given() {
    let shader = compile("pointers.wgsl", SOURCE);
    on_every_backend(|device| {
        let pipeline = pipeline(device, shader.clone())?;
        let row = draw_row(device, 2, |pass| {
            pass.set_pipeline(pipeline);
            pass.draw(0..3);
        })?;
        assert_eq!(row, [[5, 10, 26, 34], [16, 7, 1, 0]]);
        Ok(())
    });
}
