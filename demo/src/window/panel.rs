//! Where the panel goes: beside the scene, under it on an upright phone, or folded away.

use egui::{Align2, Area, Frame, Id, Key, Panel, ScrollArea, Ui, vec2};

const WIDTH: f32 = 350.0;
/// The part of an upright phone's height that it takes.
const HEIGHT_SHARE: f32 = 0.45;
const MARGIN: f32 = 8.0;
/// Large enough for a finger.
const BUTTON_HEIGHT: f32 = 28.0;

/// Whether the panel is folded.
#[derive(Clone, Copy, Default)]
pub struct Fold {
    /// None until the user chooses. The window's shape decides until then.
    chosen: Option<bool>,
}

impl Fold {
    fn is_folded(&self, ui: &Ui) -> bool {
        self.chosen.unwrap_or_else(|| is_upright_phone(ui))
    }

    pub fn toggle(&mut self, ui: &Ui) {
        self.chosen = Some(!self.is_folded(ui));
    }

    /// Shows `buttons` and `message` in any case, and `contents` unless it is folded.
    pub fn show<R>(
        &mut self,
        ui: &mut Ui,
        buttons: impl FnOnce(&mut Ui),
        message: impl FnOnce(&mut Ui),
        contents: impl FnOnce(&mut Ui) -> R,
    ) -> Option<R> {
        let window = ui.ctx().content_rect();
        if self.is_folded(ui) {
            let corner = Area::new(Id::unique("folded panel")).anchor(Align2::LEFT_BOTTOM, vec2(MARGIN, -MARGIN));
            corner.fade_in(false).show(ui.ctx(), |ui| {
                Frame::popup(ui.style()).show(ui, |ui| {
                    ui.set_max_width(WIDTH.min(window.width() - 4.0 * MARGIN).max(0.0));
                    message(ui);
                    self.button_row(ui, "Show panel", buttons);
                });
            });
            return None;
        }
        let panel = match is_upright_phone(ui) {
            true => Panel::bottom("panel below").exact_size((HEIGHT_SHARE * window.height()).round()),
            false => Panel::left("panel").exact_size(WIDTH),
        };
        let shown = panel.resizable(false).show_separator_line(false).show(ui, |ui| {
            ui.add_space(4.0);
            self.button_row(ui, "Hide panel", buttons);
            let scrolled = ScrollArea::both().auto_shrink(false).show(ui, |ui| {
                message(ui);
                contents(ui)
            });
            scrolled.inner
        });
        Some(shown.inner)
    }

    fn button_row(&mut self, ui: &mut Ui, text: &str, others: impl FnOnce(&mut Ui)) {
        ui.horizontal(|ui| {
            ui.spacing_mut().interact_size.y = BUTTON_HEIGHT;
            ui.spacing_mut().button_padding.x = MARGIN;
            let button = ui.button(text);
            if button.clicked() {
                self.toggle(ui);
            }
            // The keyboard's way in, since a page leaves Tab to the browser.
            if !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(Key::ArrowDown)) {
                button.request_focus();
            }
            others(ui);
        });
    }
}

/// Whether the window is taller than wide, and a panel beside the scene would take most of it.
fn is_upright_phone(ui: &Ui) -> bool {
    let window = ui.ctx().content_rect();
    window.width() < 2.0 * WIDTH && window.width() < window.height()
}
