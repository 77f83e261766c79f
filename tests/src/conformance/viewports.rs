//! The viewport and the scissor.

use super::*;

pub async fn the_scissor_counts_from_the_top_left_of_its_own_target(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, rect) = (rig.filler()?, Rect::new(2, 1, 5, 3));
    for [width, height] in [SIZE, [9, 30]] {
        let draw = |pass: &mut Pass| {
            pass.set_pipeline(filler);
            for (scissor, color) in [(rect, 0), (Rect::new(8, 7, u32::MAX, 900), 1), (Rect::new(1, 1, 0, 5), 2)] {
                pass.set_scissor(scissor);
                Quad::new(Rect::new(0, 0, width, height), tone(color)).draw(pass);
            }
        };
        let rects = [(rect, tone(0)), (Rect::new(8, 7, width, height), tone(1))];
        rig.draw_with([width, height], None, draw).await?.expect(painted(&rects))?;
    }
    Ok(())
}

pub async fn the_viewport_places_clip_space_and_depth(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(quads("place").target(RGBA))?;
    let draw = |pass: &mut Pass| {
        pass.set_viewport(Viewport::new(Rect::new(3, 1, 12, 6)).depth([0.2, 0.6]));
        // The top left quarter of clip space, and some way beyond it.
        Quad { edges: vec4(-9.0, -9.0, 10.5, 5.5), ..Quad::new(WHOLE, Vec4::ZERO) }.at_depth(0.25).draw(pass);
    };
    let picture = rig.draw(pipeline, draw).await?;
    picture.expect(
        |x, y| if inside(Rect::new(3, 1, 6, 3), x, y) { (centre(x, y) / 32.0, 0.3, 1.0).into() } else { GROUND },
    )
}
