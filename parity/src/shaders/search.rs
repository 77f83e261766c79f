//! Tries invented inputs until the picture is worth comparing.

use super::invent::{self, Recipe};
use super::painter::Painter;
use super::{Job, Program, Settings};
use crate::case::Failure;
use crate::{Output, Picture};

const USUAL_SIZE: [u32; 2] = [144, 108];
/// Enough of the target, and enough colours, that a fault would show.
const GOOD_COVERAGE: f64 = 0.15;
const GOOD_COLOURS: usize = 48;
/// With less drawn than the tolerance lets differ, no comparison could fail.
const MIN_COVERAGE: f64 = 0.005;

pub(super) struct SearchResult {
    pub recipe: Recipe,
    pub job: Job,
    pub outputs: Vec<Output>,
    /// How many different sets of inputs were drawn.
    pub tried: usize,
}

fn coverage(picture: &Picture) -> f64 {
    picture.pixels().iter().filter(|pixel| **pixel != [0; 4]).count() as f64 / picture.pixels().len() as f64
}

/// Next to nothing was drawn, or only black.
pub(super) fn is_blank(picture: &Picture) -> bool {
    picture.is_flat() && picture.pixel(0, 0)[..3] == [0; 3] || coverage(picture) <= MIN_COVERAGE
}

/// From 0 for a blank picture to 1 for one that is good enough.
fn score(picture: &Picture) -> f64 {
    if is_blank(picture) {
        return 0.0;
    }
    let mut colours = std::collections::BTreeSet::new();
    for &pixel in picture.pixels().iter().step_by(7) {
        // The lowest two bits of each channel may be rounding.
        colours.insert(u32::from_le_bytes(pixel) & 0xFCFC_FCFC);
        if colours.len() == GOOD_COLOURS {
            break;
        }
    }
    let variety = colours.len() as f64 / GOOD_COLOURS as f64;
    (coverage(picture) / GOOD_COVERAGE).min(1.0) * variety.sqrt()
}

/// A failure comes with the job that caused it, so that the other backends can try the same.
pub(super) fn search(
    painter: &mut dyn Painter,
    program: &Program,
    settings: &Settings,
    recipes: impl Iterator<Item = Recipe>,
) -> Result<SearchResult, Box<(Job, Failure)>> {
    let size = settings.size.unwrap_or(USUAL_SIZE);
    let mut tried: Vec<Job> = Vec::new();
    let mut best: Option<(f64, SearchResult)> = None;
    for recipe in recipes {
        let mut found: Option<SearchResult> = None;
        // A shader that builds shapes from `vertex_index` does not say how many vertices they have.
        for corners in [3, 6] {
            let recipe = Recipe { corners, ..recipe };
            let job = invent::job(program, settings, recipe, size);
            if tried.contains(&job) {
                continue;
            }
            tried.push(job.clone());
            let outputs = painter.paint(program, &job).map_err(|failure| Box::new((job.clone(), failure)))?;
            let covered = coverage(&outputs[0].picture);
            if found.as_ref().is_none_or(|fewer| covered > 1.1 * coverage(&fewer.outputs[0].picture)) {
                found = Some(SearchResult { recipe, job, outputs, tried: 0 });
            }
            // Three vertices already cover the target, so six are marked as tried.
            if covered > 0.9 {
                tried.push(invent::job(program, settings, Recipe { corners: 6, ..recipe }, size));
            }
        }
        let Some(found) = found else { continue };
        let score = found.outputs.iter().map(|output| score(&output.picture)).sum::<f64>() / found.outputs.len() as f64;
        // The margin keeps a likelier recipe from losing to rounding. The author's defaults yield only to a blank.
        let drops_defaults = recipe.ignores_defaults && program.fields().any(|field| !field.default.is_empty());
        let beats = |best: f64| if drops_defaults { best == 0.0 && score > 0.0 } else { score > 1.25 * best };
        if best.as_ref().is_none_or(|(best, _)| beats(*best)) {
            best = Some((score, found));
        }
        if best.as_ref().is_some_and(|(best, _)| *best >= 0.8) {
            break;
        }
    }
    let (_, found) = best.expect("the first recipe is always drawn");
    Ok(SearchResult { tried: tried.len(), ..found })
}

/// The first output at `size`, with the inputs that parity would pick. Fields keep their `@default`.
pub fn render(
    painter: &mut dyn Painter,
    program: &Program,
    settings: &Settings,
    size: [u32; 2],
) -> Result<Picture, Failure> {
    let recipes = invent::recipes().map(|recipe| Recipe { ignores_defaults: false, ..recipe });
    let found = search(painter, program, settings, recipes).map_err(|failed| failed.1)?;
    let mut outputs = painter.paint(program, &invent::job(program, settings, found.recipe, size))?;
    Ok(outputs.swap_remove(0).picture)
}
