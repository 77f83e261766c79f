//! `scaling_bench`'s case of many materials under one slot lock.

use anyhow::{Result, ensure};
use std::fs;
use tercet_shader_compiler::{Build, Compiler, Input, SlotLock, Target};

const PARAMETERS: u32 = 16;

/// `measure` gives the milliseconds that its argument takes.
pub fn series(measure: impl Fn(&dyn Fn()) -> f64) -> Result<()> {
    println!("\n{:26}  Build ms    all ms   each ms  |  per unit: Build     all    each", "materials in one lock");
    let mut first = None;
    for count in [50, 500] {
        let (folder, out) = (tempfile::tempdir()?, tempfile::tempdir()?);
        for index in 0..count {
            fs::write(folder.path().join(format!("m{index}.wgsl")), source())?;
        }
        // One cheap target, so that the lock's share shows.
        let (inputs, compiler) = (Input::find(folder.path())?, Compiler::new().targets([Target::Wgsl]));
        let mut lock = SlotLock::default();
        compiler.compile_all(&inputs).iter().for_each(|compiled| lock.record(compiled));
        fs::write(folder.path().join(SlotLock::FILE_NAME), lock.to_string())?;
        let build = Build::new(folder.path()).targets([Target::Wgsl]).locked(true);
        ensure!(build.write_to(out.path()).diagnostics.is_empty(), "the lock does not hold");

        let times = [
            measure(&|| drop(build.write_to(out.path()))),
            measure(&|| drop(compiler.compile_all(&inputs))),
            measure(&|| inputs.iter().for_each(|input| drop(compiler.compile(input)))),
        ];
        let per_unit = times.map(|time| time / f64::from(count));
        let first = *first.get_or_insert(per_unit);
        let [a, b, c] = [0, 1, 2].map(|column| per_unit[column] / first[column]);
        println!("{count:26}{:10.1}{:10.1}{:10.1}  |{a:17.2}{b:8.2}{c:8.2}", times[0], times[1], times[2]);
    }
    Ok(())
}

fn source() -> String {
    let members: String = (0..PARAMETERS).map(|index| format!("gain{index}: f32,\n")).collect();
    let sum: String = (0..PARAMETERS).map(|index| format!(" + look.gain{index}")).collect();
    format!(
        "struct Look {{\n{members}}}
        /// @material
        @group(0) @binding(0) var<uniform> look: Look;
        @fragment fn show() -> @location(0) vec4f {{ return vec4f(0.0{sum}); }}"
    )
}
