//! Reference pictures: ordinary RGBA PNG files, with their version, and any floats, in text chunks.

use crate::case::Failure;
use crate::error::{Error, write_file};
use crate::{Case, Difference, Picture, Run, Verdict};
use std::path::Path;

const KEYWORD: &str = "Tercet reference";
/// The target's own bytes, from the top row, with no colour conversion.
const PIXELS_VERSION: &str = "1";
/// The pixels only show what [`TEXELS_KEYWORD`] holds: the picture as JSON, as a saved case has it.
const TEXELS_VERSION: &str = "2";
const TEXELS_KEYWORD: &str = "Tercet texels";

/// A file with no version has version 1, since a PNG optimiser drops the chunk.
fn load(path: &Path) -> Result<Picture, Error> {
    let picture = Picture::load(path)?;
    let read = || -> Result<Picture, Box<dyn std::error::Error>> {
        let file = std::io::BufReader::new(std::fs::File::open(path)?);
        let reader = png::Decoder::new_with_limits(file, png::Limits { bytes: usize::MAX }).read_info()?;
        let chunks = &reader.info().uncompressed_latin1_text;
        let text = |keyword| chunks.iter().find(|chunk| chunk.keyword == keyword).map(|chunk| chunk.text.as_str());
        match text(KEYWORD).unwrap_or(PIXELS_VERSION) {
            PIXELS_VERSION => Ok(picture),
            TEXELS_VERSION => Ok(serde_json::from_str(text(TEXELS_KEYWORD).ok_or("it has lost its floats")?)?),
            version => Err(format!("it has version {version}, and this Tercet reads up to {TEXELS_VERSION}").into()),
        }
    };
    read().map_err(|error| Error::file("read", path, error))
}

fn encode(picture: &Picture, version: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.add_text_chunk(KEYWORD.into(), version.into())?;
    if picture.texels().is_some() {
        encoder.add_text_chunk(TEXELS_KEYWORD.into(), serde_json::to_string(picture)?)?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels().as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

fn save(path: &Path, picture: &Picture) -> Result<(), Error> {
    let version = if picture.texels().is_some() { TEXELS_VERSION } else { PIXELS_VERSION };
    write_file(path, &encode(picture, version).map_err(|error| Error::file("write", path, error))?)
}

/// The picture to compare `case` with.
pub(crate) fn stored(path: &Path, case: &Case) -> Result<Picture, Failure> {
    let missing = |error: Error| (Verdict::Missing, format!("{error}; TERCET_UPDATE=1 writes it"));
    let picture = load(path).map_err(missing)?;
    let mut drawn = case.runs.iter().flat_map(|run| &run.outputs);
    if picture.texels().is_none() && drawn.any(|output| output.picture.texels().is_some()) {
        return Err(missing(Error::file("use", path, "the scene has floats, and this picture has 8 bits")));
    }
    Ok(picture)
}

/// A picture becomes the reference only if the backends agree on it. One that still matches is left alone, so that an
/// update changes no more files than it must.
pub(crate) fn updated(path: &Path, case: &Case, is_blank: impl Fn(&Picture) -> bool) -> Result<Picture, Failure> {
    let mut among_themselves = case.clone();
    among_themselves.compare(&is_blank);
    let drew = |run: &&Run| !run.outputs.is_empty();
    let agreed =
        among_themselves.passed() || (case.runs.iter().all(Run::passed) && case.runs.iter().filter(drew).count() == 1);
    let baseline = case.runs.iter().find(|run| Some(&run.backend) == among_themselves.baseline.as_ref());
    let Some(new) = baseline.map(|run| &run.outputs[0].picture).filter(|picture| agreed && !is_blank(picture)) else {
        return Err((Verdict::Missing, "it was not updated, since the backends do not agree on a picture".into()));
    };
    let suits = |old: &Picture| {
        let allows = |run: &Run| run.tolerance.allows(&Difference::between(old, &run.outputs[0].picture));
        case.runs.iter().filter(drew).all(allows)
    };
    match stored(path, case) {
        Ok(old) if suits(&old) => Ok(old),
        _ => save(path, new).map(|()| new.clone()).map_err(|error| (Verdict::Missing, error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_come_back_as_they_were() {
        let words = [50.0, -1.0, 1e-9, f32::NAN].map(f32::to_bits).to_vec();
        let picture = Picture::of_texels(crate::Texels::new([2, 1], 2, crate::TexelKind::F32, words).unwrap());
        let folder = tempfile::tempdir().unwrap();
        save(&folder.path().join("a.png"), &picture).unwrap();
        assert_eq!(load(&folder.path().join("a.png")).unwrap(), picture);
    }

    #[test]
    fn only_a_later_version_is_refused() {
        let (folder, picture) = (tempfile::tempdir().unwrap(), Picture::from_fn(3, 2, |x, y| [x as u8, y as u8, 7, 0]));
        let path = folder.path().join("a.png");
        save(&path, &picture).unwrap();
        assert_eq!(load(&path).unwrap(), picture);
        picture.save(&path).unwrap();
        assert_eq!(load(&path).unwrap(), picture);
        std::fs::write(&path, encode(&picture, "3").unwrap()).unwrap();
        assert!(load(&path).unwrap_err().to_string().contains("it has version 3"));
    }
}
