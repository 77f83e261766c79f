//! Timers, debug groups and statistics.

use super::*;

pub async fn timed_passes_report_in_order(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, target) = (rig.filler()?, rig.target(SIZE)?);
    for label in ["first", "second"] {
        let timed = rig.run(over_ground(target).label(label).timed(), |pass| {
            pass.set_pipeline(filler);
            Quad::new(row(1), tone(0)).draw(pass);
        });
        let Some(()) = granted(rig.has(Feature::Timers), timed)? else { return Ok(()) };
        rig.run(over_ground(target).keep(), |_| {})?;
    }
    rig.picture(target).await?.expect(painted(&[(row(1), tone(0))]))?;
    let mut timings = Vec::new();
    rig.until(|device| {
        timings.extend(device.take_timings());
        Ok((timings.len() >= 2).then_some(()))
    })
    .await?;
    // Browsers round short times to zero.
    ensure!(timings.iter().all(|timing| timing.duration.as_secs() < 60), "{timings:?}");
    equal(timings.iter().map(|timing| &*timing.label).collect(), vec!["first", "second"])
}

pub async fn labels_and_debug_groups_may_hold_any_text(rig: &mut Rig<'_>) -> Result<()> {
    for label in [String::new(), "Öl\0%s\n".to_owned(), "é".repeat(3000)] {
        let pipeline = rig.create_pipeline(quads("fill").target(RGBA).label(label.clone()))?;
        let target = rig.create_texture(TextureDesc::new(label.clone(), RGBA, SIZE[0], SIZE[1]).target())?;
        rig.create_buffer(BufferDesc::new(label.clone(), 4).vertices())?;
        rig.run(over_ground(target).label(label.clone()), |pass| {
            pass.set_pipeline(pipeline);
            // Deeper than GL's stack, and left open for the end of the pass to close.
            (0..100).for_each(|_| pass.push_debug_group(label.clone()));
            Quad::new(row(1), tone(0)).draw(pass);
            pass.pop_debug_group();
        })?;
        rig.picture(target).await?.expect(painted(&[(row(1), tone(0))]))?;
    }
    Ok(())
}

pub async fn statistics_leave_out_repeated_state(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, dots) = (rig.filler()?, rig.create_pipeline(points("plain"))?);
    let vertices = rig.create_buffer(BufferDesc::new("dots", 48).vertices())?;
    rig.take_stats();
    rig.write(vertices, &[vertex(centre(0, 0), tone(0)); 2])?;
    rig.draw(filler, |pass| {
        pass.set_pipeline(filler);
        (1..3).for_each(|y| Quad::new(row(y), tone(0)).draw(pass));
        pass.set_pipeline(dots);
        pass.set_vertices(0, vertices);
        pass.draw_instanced(0..2, 0..3);
    })
    .await?;
    let stats = rig.take_stats();
    let counts = [stats.passes, stats.draws, stats.vertices, stats.pipeline_changes, stats.group_changes];
    equal((counts, stats.uploaded_bytes), ([1, 3, 18, 2, 2], 48))?;
    equal(rig.take_stats(), Stats::default())
}
