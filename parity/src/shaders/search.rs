//! Tries invented inputs until the picture is worth comparing.

use super::forms::Form;
use super::invent::{self, Recipe};
use super::painter::{Painted, Painter, Plane};
use super::reader::Reader;
use super::{Job, Settings, Subject};
use crate::case::Failure;
use crate::{Picture, Verdict};
use tercet::BackendKind;

const USUAL_SIZE: [u32; 2] = [144, 108];
/// Enough of the target, and enough colours, that a fault would show.
const GOOD_COVERAGE: f64 = 0.15;
const GOOD_COLOURS: usize = 48;
/// Scores look at every so many pixels.
const SAMPLE_STEP: usize = 7;

pub(super) struct Found {
    pub recipe: Recipe,
    pub job: Job,
    /// How many different sets of inputs were drawn.
    pub tried: usize,
}

/// What a plane's pixel shows, if it was drawn with numbers.
fn colour(Plane { texels, .. }: &Plane, pixel: &[u32]) -> Option<[u8; 4]> {
    let is_number = pixel.iter().all(|&word| texels.kind.number(word).is_finite());
    (is_number && !texels.is_clear(pixel)).then(|| texels.colour(pixel))
}

fn coverage(plane: &Plane) -> f64 {
    let sample = plane.texels.pixels().step_by(SAMPLE_STEP);
    sample.clone().filter(|pixel| colour(plane, pixel).is_some()).count() as f64 / sample.len() as f64
}

/// Nothing was drawn or written, or only black.
pub(super) fn is_blank(plane: &Plane) -> bool {
    let texels = &plane.texels;
    let is_black = || texels.channels == 4 && texels.pixel(0)[..3] == [0; 3] && texels.is_flat();
    plane.is_unchanged || is_black() || texels.pixels().all(|pixel| colour(plane, pixel).is_none())
}

/// From 0 for a blank picture to 1 for one that is good enough.
fn score(plane: &Plane) -> f64 {
    if is_blank(plane) {
        return 0.0;
    }
    let mut colours = std::collections::BTreeSet::from([0]);
    for colour in plane.texels.pixels().step_by(SAMPLE_STEP).filter_map(|pixel| colour(plane, pixel)) {
        // The lowest two bits of each channel may be rounding.
        colours.insert(u32::from_le_bytes(colour) & 0xFCFC_FCFC);
        if colours.len() == GOOD_COLOURS {
            break;
        }
    }
    let variety = colours.len() as f64 / GOOD_COLOURS as f64;
    let drawn = plane.texels.pixels().step_by(SAMPLE_STEP).filter(|pixel| !plane.texels.is_clear(pixel));
    let (all, numbers) = (drawn.clone().count(), drawn.filter_map(|pixel| colour(plane, pixel)).count());
    // Inputs that make NaN are probably not what the author meant.
    let soundness = (numbers + 1) as f64 / (all + 1) as f64;
    (coverage(plane) / GOOD_COVERAGE).clamp(1e-3, 1.0) * variety.sqrt() * soundness
}

/// A failure comes with the job that caused it, so that the other backends can try the same.
pub(super) fn search(
    subject: &Subject,
    settings: &Settings,
    recipes: impl Iterator<Item = Recipe>,
    mut draw: impl FnMut(&Job) -> Painted,
) -> Result<Found, Box<(Job, Failure)>> {
    let size = settings.size.unwrap_or(USUAL_SIZE);
    let covers = |planes: &[Plane]| planes.first().map_or(0.0, coverage);
    let mut tried: Vec<Job> = Vec::new();
    let mut best: Option<(f64, Found)> = None;
    for recipe in recipes {
        let mut found: Option<(Found, Vec<Plane>)> = None;
        // A shader that builds shapes from `vertex_index` does not say how many vertices they have.
        for corners in if subject.program.compute().is_some() { 3..=3 } else { 3..=6 }.step_by(3) {
            let recipe = Recipe { corners, ..recipe };
            let job = invent::job(subject, settings, recipe, size);
            if tried.contains(&job) {
                continue;
            }
            tried.push(job.clone());
            let planes = draw(&job).map_err(|failure| Box::new((job.clone(), failure)))?;
            let covered = covers(&planes);
            if found.as_ref().is_none_or(|(_, fewer)| covered > 1.1 * covers(fewer)) {
                found = Some((Found { recipe, job, tried: 0 }, planes));
            }
            // Three vertices already cover the target, so six are marked as tried.
            if covered > 0.9 {
                tried.push(invent::job(subject, settings, Recipe { corners: 6, ..recipe }, size));
            }
        }
        let Some((found, planes)) = found else { continue };
        let scores: Vec<_> = subject.telling(&planes).map(score).collect();
        let score = scores.iter().sum::<f64>() / scores.len().max(1) as f64;
        // The margin keeps a likelier recipe from losing to rounding. The author's defaults yield only to a blank.
        let drops_defaults = recipe.ignores_defaults && subject.program.fields().any(|field| !field.default.is_empty());
        let beats = |best: f64| if drops_defaults { best == 0.0 && score > 0.0 } else { score > 1.25 * best };
        if best.as_ref().is_none_or(|(best, _)| beats(*best)) {
            best = Some((score, found));
        }
        if best.as_ref().is_some_and(|(best, _)| *best >= 0.8) {
            break;
        }
    }
    let (_, found) = best.expect("the first recipe is always drawn");
    Ok(Found { tried: tried.len(), ..found })
}

/// The first output at `size`, with the inputs that parity would pick. Fields keep their `@default`.
pub fn render(
    painter: &mut dyn Painter,
    backend: BackendKind,
    subject: &Subject,
    settings: &Settings,
    size: [u32; 2],
) -> Result<Picture, Failure> {
    let mut reader =
        Reader::new(subject, Form::Compiled(backend)).map_err(|error| (Verdict::Refused, error.to_string()))?;
    let mut draw = |job: &Job| reader.read_for_a_picture(painter, job);
    let recipes = invent::recipes().map(|recipe| Recipe { ignores_defaults: false, ..recipe });
    let found = search(subject, settings, recipes, &mut draw).map_err(|failed| failed.1)?;
    let mut planes = draw(&invent::job(subject, settings, found.recipe, size))?;
    Ok(Picture::of_texels(planes.swap_remove(0).texels))
}
