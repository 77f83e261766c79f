//! How many of each GPU's instructions each kind of [`Work`] takes.
//!
//! They start from what each driver expands an operation to, and are fitted to the counts that Mesa 26.1 reports for
//! the corpus. A GPU that does several operations in one instruction has weights below 1. Where the fit leaves a rare
//! operation too cheap for a shader that is full of it, its weight is raised.

use super::instructions::Work;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::Gpu;

pub(super) fn of(work: Work, gpu: Gpu, stage: Stage) -> f32 {
    let [videocore4, gc2000, mali400_vertex, mali400_fragment, adreno200] = match work {
        Work::Arithmetic => [1.45, 1.0, 0.8, 0.65, 0.75],
        Work::Fused => [0.4, 0.2, 0.0, 1.15, 0.55],
        Work::Modifier => [1.65, 0.35, 1.1, 0.45, 0.3],
        Work::Comparison => [1.6, 0.7, 0.4, 0.0, 0.65],
        Work::Select => [1.9, 1.1, 1.35, 1.25, 0.8],
        Work::Rounding => [3.85, 0.8, 0.45, 0.05, 0.6],
        Work::Conversion => [0.25, 0.5, 0.1, 0.4, 0.15],
        Work::Truncation => [0.75, 1.3, 1.7, 0.9, 0.6],
        Work::Dot => [0.0, 2.0, 0.0, 1.8, 1.3],
        Work::Reciprocal => [1.05, 0.85, 1.35, 0.25, 0.5],
        Work::Sqrt => [12.4, 1.0, 4.3, 0.6, 0.9],
        Work::Exponential => [0.4, 1.05, 1.6, 0.5, 0.75],
        Work::Trigonometry => [22.75, 2.0, 8.0, 1.2, 1.1],
        Work::Texture => [3.75, 0.9, 0.0, 0.05, 0.9],
        Work::Load => [4.55, 2.45, 0.0, 0.9, 0.0],
        Work::Gather => [0.0, 0.95, 0.0, 2.05, 0.45],
        Work::SecondUniform => [0.0, 0.35, 0.05, 0.0, 0.0],
        Work::Store => [0.5, 0.0, 0.0, 0.15, 0.0],
        Work::Branch => [7.05, 0.75, 1.35, 0.8, 0.75],
        Work::Input => [0.55, 0.0, 0.0, 0.2, 0.15],
        Work::Output => [1.45, 0.45, 0.35, 0.3, 0.0],
        Work::InLoop => [0.0, 0.0, 0.0, 0.0, 1.8],
        Work::Element => [0.0, 0.0, 1.5, 0.0, 2.0],
    };
    match (gpu, stage) {
        (Gpu::VideoCore4, _) => videocore4,
        (Gpu::Gc2000, _) => gc2000,
        (Gpu::Mali400, Stage::Vertex) => mali400_vertex,
        (Gpu::Mali400, _) => mali400_fragment,
        (Gpu::Adreno200, _) => adreno200,
    }
}
