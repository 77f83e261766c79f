//! The egui painter and the parameter panel.

use crate::harness::on_every_backend;
use anyhow::ensure;
use tercet::glam::{Vec4, vec4};
use tercet::{Color, Format, PassDesc, TextureDesc};
use tercet_shaders::water::Sea;
use tercet_tests::Picture;
use tercet_ui::egui::{self, Color32, ColorImage, Context, Event, Pos2, RawInput, Rect, TextureOptions, pos2, vec2};
use tercet_ui::{Painter, parameter_panel};

fn screen(width: f32, height: f32, events: Vec<Event>) -> RawInput {
    RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(width, height))), events, ..RawInput::default() }
}

#[test]
fn the_painter_clips_blends_scales_and_follows_changes_to_a_texture() {
    const GROUND: Vec4 = vec4(0.2, 0.4, 0.6, 1.0);
    let rect = |left, top, right, bottom| Rect::from_min_max(pos2(left, top), pos2(right, bottom));
    let unit = |color: Color32| Vec4::from_array(color.to_array().map(f32::from)) / 255.0;
    on_every_backend(|device| {
        let target = device.create_texture(TextureDesc::new("ui", Format::Rgba8Unorm, 22, 14).target())?;
        let (mut painter, context) = (Painter::new(device, Format::Rgba8Unorm)?, Context::default());
        let mut texels = [Color32::RED, Color32::GOLD, Color32::DARK_GREEN, Color32::BROWN];
        let mut texture = context.load_texture("four", ColorImage::new([2, 2], texels.into()), TextureOptions::NEAREST);
        let glass = Color32::from_rgba_premultiplied(100, 20, 0, 128);
        for corner in [Color32::BLUE, Color32::KHAKI] {
            texels[1] = corner;
            texture.set_partial([1, 0], ColorImage::new([1, 1], vec![corner]), TextureOptions::NEAREST);
            let mut input = screen(11.0, 7.0, Vec::new());
            input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(2.0);
            let mut output = context.run_ui(input, |ui| {
                let (mut pane, canvas) = (egui::Mesh::default(), ui.ctx().debug_painter());
                pane.add_colored_rect(rect(3.0, 0.0, 30.0, 30.0), glass);
                canvas.image(texture.id(), rect(1.0, 1.0, 5.0, 5.0), rect(0.0, 0.0, 1.0, 1.0), Color32::WHITE);
                canvas.with_clip_rect(rect(0.0, 4.0, 9.0, 99.0)).add(pane);
            });
            let mut pass = device.pass(PassDesc::new("ui").color(target).clear(Color::new(0.2, 0.4, 0.6, 1.0)))?;
            painter.paint(device, &mut pass, &context, &mut output)?;
            device.submit([pass])?;
            Picture::new(22, device.read_texture(target)?).expect(|x, y| {
                let in_image = (2..10).contains(&x) && (2..10).contains(&y);
                let under = if in_image { unit(texels[usize::from(x >= 6) + 2 * usize::from(y >= 6)]) } else { GROUND };
                if (6..18).contains(&x) && y >= 8 { unit(glass) + under * (1.0 - unit(glass).w) } else { under }
            })?;
        }
        painter.destroy(device)?;
        ensure!(device.texture_desc(target).is_ok(), "the painter freed a texture that is not its own");
        Ok(())
    });
}

/// A panel with no device, used by where its texts are.
#[derive(Default)]
struct Panel {
    context: Context,
    sea: Sea,
    texts: Vec<(String, Pos2)>,
}

impl Panel {
    /// Whether a parameter changed. It runs on until groups have finished opening.
    fn run(&mut self, events: Vec<Event>) -> bool {
        let mut changed = false;
        for events in events.into_iter().map(|event| vec![event]).chain(vec![Vec::new(); 30]) {
            let show = |ui: &mut egui::Ui| changed |= parameter_panel(ui, &mut [&mut self.sea]);
            let mut output = self.context.run_ui(screen(500.0, 900.0, events), show);
            output.textures_delta.clear();
            let texts = output.shapes.iter().filter_map(|shape| match &shape.shape {
                egui::Shape::Text(text) => Some((text.galley.text().to_owned(), text.pos + vec2(3.0, 6.0))),
                _ => None,
            });
            self.texts = texts.collect();
        }
        changed
    }

    fn find(&self, text: &str) -> Option<Pos2> {
        self.texts.iter().find(|(known, _)| known == text).map(|&(_, place)| place)
    }

    fn click(&mut self, pos: Pos2) -> bool {
        let (button, modifiers) = (egui::PointerButton::Primary, Default::default());
        let button = |pressed| Event::PointerButton { pos, button, pressed, modifiers };
        self.run(vec![Event::PointerMoved(pos), button(true), button(false), Event::PointerGone])
    }
}

#[test]
fn the_panel_opens_with_only_basic_and_a_slider_sets_only_its_parameter() {
    let mut panel = Panel::default();
    assert!(!panel.run(Vec::new()));
    assert!(panel.find("big wave height").is_some() && panel.find("foam distance").is_none());
    assert_eq!((&panel.texts[0].0[..], &panel.texts.last().unwrap().0[..]), ("Basic", "Advanced"));

    assert!(!panel.click(panel.find("Foam").unwrap()));
    assert_eq!(panel.sea, Sea::default());
    let row = panel.find("foam distance").unwrap();
    assert!(panel.click(row + vec2(150.0, 0.0)));
    assert!((0.6..=2.0).contains(&panel.sea.foam_distance));
    assert_eq!(panel.sea, Sea { foam_distance: panel.sea.foam_distance, ..Sea::default() });
}
