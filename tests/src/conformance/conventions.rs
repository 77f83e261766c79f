//! WebGPU's conventions: row 0 at the top, depth from 0 to 1, winding as seen, and 32-bit floats.

use super::*;

pub async fn position_counts_from_the_top_left(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, rect) = (rig.create_pipeline(quads("place").target(RGBA))?, Rect::new(2, 1, 13, 6));
    let picture = rig.draw(pipeline, |pass| Quad::new(rect, Vec4::ZERO).at_depth(0.3).draw(pass)).await?;
    picture.expect(|x, y| if inside(rect, x, y) { (centre(x, y) / 32.0, 0.3, 1.0).into() } else { GROUND })
}

pub async fn a_target_is_the_same_way_up_as_an_upload(rig: &mut Rig<'_>) -> Result<()> {
    let corners = [(0, 0), (17, 0), (0, 8), (17, 8)].map(|(x, y)| (Rect::new(x, y, 4, 3), tone(x + y)));
    let (filler, nearest, drawn) = (rig.filler()?, rig.sampler(Filter::Nearest)?, rig.target(SIZE)?);
    rig.run(over_ground(drawn), |pass| {
        pass.set_pipeline(filler);
        corners.iter().for_each(|&(rect, color)| Quad::new(rect, color).draw(pass));
    })?;
    let bytes = Picture::from_fn(SIZE[0], SIZE[1], painted(&corners)).bytes;
    let uploaded = rig.create_texture_with(TextureDesc::new("uploaded", RGBA, SIZE[0], SIZE[1]), &bytes)?;
    for texture in [drawn, uploaded] {
        rig.look("sample_2d", texture, &[nearest], Sweep::unit(SIZE)).await?.expect(painted(&corners))?;
    }
    Ok(())
}

pub async fn no_pass_of_a_chain_turns_the_picture_over(rig: &mut Rig<'_>) -> Result<()> {
    let texels = Texels::new([5, 3, 1], 0);
    let (reader, nearest) = (rig.reader("sample_2d")?, rig.sampler(Filter::Nearest)?);
    let mut chain = vec![rig.create_texture_with(TextureDesc::new("start", RGBA, 5, 3), &texels.bytes())?];
    let mut passes = Vec::new();
    for link in 0..3 {
        let (group, target) = (rig.bind("sample_2d", chain[link], &[nearest])?, rig.target([5, 3])?);
        let mut pass = rig.pass(over_ground(target))?;
        Sweep::unit([5, 3]).draw(&mut pass, reader, group);
        passes.push(pass);
        chain.push(target);
    }
    rig.submit(passes)?;
    for texture in chain {
        rig.picture(texture).await?.expect(|x, y| texels.at(x, y))?;
    }
    Ok(())
}

pub async fn depth_is_clipped_to_zero_and_one(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, depths) = (rig.filler()?, [-0.5, -0.001, 0.001, 0.999, 1.001]);
    let draw = |pass: &mut Pass| {
        depths.iter().enumerate().for_each(|(x, &depth)| Quad::new(column(x), tone(0)).at_depth(depth).draw(pass));
    };
    rig.draw(filler, draw).await?.expect(painted(&[(column(2), tone(0)), (column(3), tone(0))]))
}

pub async fn winding_is_as_seen_in_the_picture(rig: &mut Rig<'_>) -> Result<()> {
    for (front_face, cull) in [
        (Winding::CounterClockwise, Cull::None),
        (Winding::CounterClockwise, Cull::Back),
        (Winding::CounterClockwise, Cull::Front),
        (Winding::Clockwise, Cull::Back),
    ] {
        let pipeline = rig.create_pipeline(quads("facing").target(RGBA).front_face(front_face).cull(cull))?;
        let draw = |pass: &mut Pass| {
            Quad::new(row(1), tone(0)).draw(pass);
            Quad::new(row(2), tone(0)).reversed().draw(pass);
        };
        let seen = |winding| match (winding == front_face, cull) {
            (true, Cull::Front) | (false, Cull::Back) => GROUND,
            (true, _) => tone(0),
            (false, _) => 1.0 - tone(0),
        };
        let rows = [(row(1), seen(Winding::CounterClockwise)), (row(2), seen(Winding::Clockwise))];
        rig.draw(pipeline, draw).await?.expect(painted(&rows)).context(format!("{front_face:?}, {cull:?}"))?;
    }
    Ok(())
}

pub async fn derivatives_run_right_and_down(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(quads("slopes").target(RGBA));
    let Some(pipeline) = granted(rig.has(Feature::Derivatives), pipeline)? else { return Ok(()) };
    let picture = rig.draw(pipeline, |pass| Quad::new(WHOLE, vec4(0.2, 0.4, 0.0, 0.0)).draw(pass)).await?;
    picture.expect(|_, _| vec4(0.2, 0.4, 0.6, 1.0))
}

pub async fn floats_have_full_precision(rig: &mut Rig<'_>) -> Result<()> {
    // A desktop GPU gives `mediump` 32 bits too, so the picture alone would not show it.
    let shader = wgsl::quad::shader();
    for entry in &shader.variant().entry_points {
        for target in [reflect::Target::Glsl100, reflect::Target::Glsl300] {
            let Ok((source, _)) = shader.glsl(entry, target) else { continue };
            // What follows it is for devices without `highp`, which `gles2` refuses to open.
            ensure!(
                source.lines().find(|line| line.starts_with("precision")) == Some("precision highp float;"),
                "{source}"
            );
        }
    }
    let (pipeline, large) = (rig.create_pipeline(quads("fine").target(RGBA))?, vec4(4096.125, 300.25, 65_536.0, 0.0));
    let picture = rig.draw(pipeline, |pass| Quad::new(WHOLE, large).draw(pass)).await?;
    picture.expect(|x, y| (large + centre(x, y).x / 32.0).fract())
}
