//! Immediates whose layout a uniform could not have, which matters where they are emulated as one.

use super::*;
use tercet::glam::Mat2;
use wgsl::nested_immediate::{Level, Mark, Pair, Spot};

pub async fn structs_inside_them_lie_where_wgsl_puts_them(rig: &mut Rig<'_>) -> Result<()> {
    let desc = PipelineDesc::new(wgsl::nested_immediate::shader()).topology(Topology::Points).target(RGBA);
    let pipeline = rig.create_pipeline(desc)?;
    let exchange = Mat2::from_cols(Vec2::Y, Vec2::X);
    let mark = |x: u32| {
        let [red, green, blue, alpha] = tone(x).to_array();
        let pair = Pair { first: Level { value: green }, second: Level { value: blue / -2.0 } };
        let spot = Spot { position: exchange * clip(centre(x, 3), SIZE), turn: exchange };
        Mark { red, pair, steps: -2, spot, alpha: Level { value: alpha } }
    };
    let record = |pass: &mut Pass| {
        for x in 0..SIZE[0] {
            pass.set_uniforms(&mark(x));
            pass.draw(0..1);
        }
    };
    rig.draw(pipeline, record).await?.expect(|x, y| if y == 3 { tone(x) } else { GROUND })
}
