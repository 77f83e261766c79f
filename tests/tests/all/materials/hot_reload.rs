//! Shaders are edited under a running device.

use super::{draw_pixel, pipeline};
use crate::harness::{on, on_every_backend, setups};
use anyhow::{Result, bail};
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};
use tercet::generated::Embedded;
use tercet::{Device, HotReload, Place, Reload, Values};
use tercet_shader_compiler::{Build, Compiler, Input, Recipe};

const MATERIAL: &str = "
import package::light::shade;

struct Paint {
    /// @default(10)
    red: f32,
    /// @default(20)
    tint: f32,
}

/// @material
@group(0) @binding(0) var<uniform> paint: Paint;

@vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index == 1u) * 4.0 - 1.0, f32(index == 2u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn show() -> @location(0) vec4f {
    return vec4f(paint.red, paint.tint, shade(), 255.0) / 255.0;
}";

/// What `include_shaders!` does at compile time.
fn embed(stem: &Path) -> Embedded {
    let part = |name: &str| &*fs::read(stem.with_extension(format!("{name}.bin"))).unwrap().leak();
    let code = std::array::from_fn(|index| part(tercet::reflect::Target::ALL[index].name()));
    Embedded::new(part("reflection"), code, part("recipe"))
}

/// Polls until a reload has finished.
fn wait_for(shaders: &mut HotReload, device: &mut Device, name: &str) -> Result<Reload> {
    let deadline = Instant::now() + Duration::from_secs(60);
    while Instant::now() < deadline {
        if let Some(reload) = shaders.poll(device).into_iter().find(|reload| reload.material == name) {
            return Ok(reload);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    bail!("the edit was not noticed")
}

#[test]
fn saving_a_file_changes_the_picture_and_a_mistake_keeps_the_last_good_one() {
    on_every_backend(|device| {
        let folder = tempfile::tempdir()?;
        // As editors do it.
        let save = |name: &str, text: &str| {
            fs::write(folder.path().join("saving"), text)?;
            fs::rename(folder.path().join("saving"), folder.path().join(name))
        };
        save("light.wgsl", "fn shade() -> f32 { return 30.0; }")?;
        save("paint.wgsl", MATERIAL)?;
        let mut shaders = HotReload::new()?;
        let material = shaders.load(&Compiler::new(), &Input::new(folder.path().join("paint.wgsl")))?;
        let pipeline = pipeline(device, material.shader("default").unwrap())?;
        let bytes = Values::new(&material).binding_bytes(0, 0);
        let place = Place::Binding { group: 0, binding: 0 };
        let draw = |device: &mut Device| draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(place, &bytes));
        assert_eq!(draw(device)?, [10, 20, 30, 255]);
        let mut edit = |name, text: &str| {
            save(name, text)?;
            anyhow::Ok((wait_for(&mut shaders, device, "paint")?.error, draw(device)?))
        };

        assert_eq!(edit("light.wgsl", "fn shade() -> f32 { return 40.0; }")?, (None, [10, 20, 40, 255]));

        let (error, pixel) = edit("paint.wgsl", &MATERIAL.replace("paint.red", "paint.rde"))?;
        assert!(error.is_some_and(|error| error.contains("paint.wgsl:19")));
        assert_eq!(pixel, [10, 20, 40, 255]);

        let (error, pixel) = edit("paint.wgsl", &MATERIAL.replace("red", "crimson"))?;
        assert!(
            error.is_some_and(|error| error.contains("`paint.crimson` is new") && error.contains("build it again"))
        );
        assert_eq!(pixel, [10, 20, 40, 255]);

        // A fresh build would move `tint` into the component that `red` leaves, where the program does not write it.
        assert_eq!(edit("paint.wgsl", &MATERIAL.replace("paint.red", "50.0"))?, (None, [50, 20, 40, 255]));
        Ok(())
    });
}

#[test]
fn a_material_from_a_build_script_is_reloaded_with_the_settings_of_its_build() {
    let folder = tempfile::tempdir().unwrap();
    let (light, out) = (folder.path().join("light.wgsl"), folder.path().join("out"));
    let shade = |factor: u32| format!("override LEVEL = 1.0;\nfn shade() -> f32 {{ return LEVEL * {factor}; }}");
    fs::write(&light, shade(1)).unwrap();
    fs::write(folder.path().join("built.wgsl"), MATERIAL).unwrap();
    assert_eq!(Build::new(folder.path()).set("LEVEL", 30).write_to(&out).diagnostics, []);
    let embedded = embed(&out.join("shaders/built"));

    let test = |device: &mut Device| {
        let mut shaders = HotReload::new()?;
        let pipeline = pipeline(device, embedded.get().shader("default").unwrap())?;
        let bytes = Values::new(embedded.get()).binding_bytes(0, 0);
        let place = Place::Binding { group: 0, binding: 0 };
        shaders.poll(device);
        fs::write(&light, shade(2))?;
        assert_eq!(wait_for(&mut shaders, device, "built")?.error, None);
        draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(place, &bytes))
    };
    assert_eq!(on(setups()[0], test).unwrap(), [10, 20, 60, 255]);
}

#[test]
fn a_save_before_a_file_is_watched_is_reloaded_and_a_namesake_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    };
    write("light.wgsl", "fn shade() -> f32 { return 30.0; }");
    write("near/early.wgsl", MATERIAL);
    write("far/early.wgsl", MATERIAL);
    let out = folder.path().join("out");
    assert_eq!(Build::new(folder.path()).write_to(&out).diagnostics, []);
    write("near/early.wgsl", &MATERIAL.replace("shade(),", "70.0,"));
    let materials = ["near", "far"].map(|name| embed(&out.join(format!("shaders/{name}/early"))));

    let test = |device: &mut Device| {
        let pipelines = materials.each_ref().map(|of| pipeline(device, of.get().shader("default").unwrap()).unwrap());
        let bytes = Values::new(materials[0].get()).binding_bytes(0, 0);
        let place = Place::Binding { group: 0, binding: 0 };
        let reload = wait_for(&mut HotReload::new()?, device, "early")?;
        assert_eq!((reload.path, reload.error), (folder.path().join("near/early.wgsl"), None));
        Ok(pipelines
            .map(|pipeline| draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(place, &bytes)).unwrap()))
    };
    assert_eq!(on(setups()[0], test).unwrap(), [[10, 20, 70, 255], [10, 20, 30, 255]]);
}

#[test]
fn a_recipe_knows_of_a_save_to_a_new_import_that_it_could_not_load() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("light.wgsl", "fn shade() -> f32 { return 30.0; }");
    write("paint.wgsl", MATERIAL);
    let (compiler, input) = (Compiler::new(), Input::new(folder.path().join("paint.wgsl")));
    let mut recipe = Recipe::new(&compiler, &input, &compiler.compile(&input));
    write("paint.wgsl", &MATERIAL.replace("light", "lamp"));
    // Missing, then as an editor has begun to save it, and then whole.
    for (text, is_whole) in [("", false), ("fn shade() -> f32 { return 40.0; }", true)] {
        assert!(recipe.compile().material.is_none() && recipe.is_current());
        write("lamp.wgsl", text);
        assert!(!recipe.is_current());
        assert_eq!(recipe.compile().material.is_some(), is_whole);
    }
    assert!(recipe.is_current());
}
