//! Controls for parameters, chosen from their annotations.

use egui::{CollapsingHeader, DragValue, Grid, Slider, SliderClamping, Ui};
use tercet::reflect::Scalar;
use tercet::{Field, Parameters};

const FIRST_SECTION: &str = "Basic";
const LAST_SECTION: &str = "Advanced";
/// For parameters with no `@section`.
const OTHER_SECTION: &str = "Other";

/// Shows a control for every parameter in `sets`, and returns whether one changed.
///
/// Each `@section` is a group that collapses, shared by all the sets; only the first starts open, and that is `Basic`
/// if there is one. `@range` gives a slider, `@color` a colour button and `@toggle` a check box. A name shows its doc
/// comment when hovered.
pub fn parameter_panel(ui: &mut Ui, sets: &mut [&mut dyn Parameters]) -> bool {
    let mut changed = false;
    for (position, (title, fields)) in sections(sets).into_iter().enumerate() {
        let rows = |ui: &mut Ui| {
            for (set, field) in fields {
                ui.label(field.short_name().replace('_', " ")).on_hover_text(&field.docs);
                changed |= ui.push_id((set, &field.name), |ui| edit(ui, &mut *sets[set], field)).inner;
                ui.end_row();
            }
        };
        CollapsingHeader::new(title).default_open(position == 0).show(ui, |ui| Grid::new(title).show(ui, rows));
    }
    changed
}

type Section = (&'static str, Vec<(usize, &'static Field)>);

fn sections(sets: &[&mut dyn Parameters]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        for field in set.fields().into_iter().filter(|field| !field.baked) {
            let title = field.section.as_deref().unwrap_or(OTHER_SECTION);
            match sections.iter_mut().find(|(known, _)| *known == title) {
                Some((_, fields)) => fields.push((index, field)),
                None => sections.push((title, vec![(index, field)])),
            }
        }
    }
    sections.sort_by_key(|(title, _)| (*title != FIRST_SECTION, *title == LAST_SECTION));
    sections
}

fn edit(ui: &mut Ui, set: &mut dyn Parameters, field: &Field) -> bool {
    let Ok(mut values) = set.get(&field.name) else { return false };
    let edited = match &mut values[..] {
        [value] if field.toggle => toggle(ui, value),
        [value] => slider(ui, field, value),
        [_, _, _] if field.color => ui.horizontal(|ui| color(ui, field, &mut values)).inner,
        [rgb @ .., alpha] if field.color && rgb.len() == 3 => {
            ui.vertical(|ui| ui.horizontal(|ui| color(ui, field, rgb)).inner | drag(ui, field, alpha)).inner
        }
        all => ui.vertical(|ui| drag_rows(ui, field, all)).inner,
    };
    // A typed value that the field refuses leaves it as it was.
    edited && set.set(&field.name, &values).is_ok()
}

fn toggle(ui: &mut Ui, value: &mut f64) -> bool {
    let mut on = *value != 0.0;
    let changed = ui.checkbox(&mut on, "").changed();
    *value = on.into();
    changed
}

fn slider(ui: &mut Ui, field: &Field, value: &mut f64) -> bool {
    let Some((low, high)) = field.range else { return drag(ui, field, value) };
    let spans_decades = (low > 0.0 && high / low >= 100.0) || !(high - low).is_finite();
    let slider = Slider::new(value, low..=high).clamping(SliderClamping::Edits).logarithmic(spans_decades);
    ui.add(if field.scalar == Scalar::F32 { slider.max_decimals(4) } else { slider.integer() }).changed()
}

fn drag(ui: &mut Ui, field: &Field, value: &mut f64) -> bool {
    let (low, high) = field.range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
    let drag = DragValue::new(value).range(low..=high).clamp_existing_to_range(false);
    let step = ((high - low) / 200.0).min(0.02);
    ui.add(if field.scalar == Scalar::F32 { drag.speed(step).max_decimals(4) } else { drag.max_decimals(0) }).changed()
}

/// A row of numbers for each vector, or for each column of a matrix.
fn drag_rows(ui: &mut Ui, field: &Field, values: &mut [f64]) -> bool {
    let mut changed = false;
    for row in values.chunks_mut(field.rows.max(1) as usize) {
        ui.horizontal(|ui| {
            for value in row {
                changed |= drag(ui, field, value);
            }
        });
    }
    changed
}

/// The button holds the colour scaled into 0 to 1, so that picking a hue keeps a light's brightness.
fn color(ui: &mut Ui, field: &Field, values: &mut [f64]) -> bool {
    // Closer than usual, so that the row fits a side panel.
    ui.spacing_mut().item_spacing.x = 2.0;
    let scale = values[..3].iter().copied().fold(1.0, f64::max);
    let mut shown = [0, 1, 2].map(|channel| (values[channel] / scale) as f32);
    let mut changed = ui.color_edit_button_rgb(&mut shown).changed();
    if changed {
        values[..3].copy_from_slice(&shown.map(|channel| f64::from(channel.clamp(0.0, 1.0)) * scale));
    }
    for value in values {
        changed |= drag(ui, field, value);
    }
    changed
}
