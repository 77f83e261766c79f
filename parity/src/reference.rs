//! Reference pictures: ordinary RGBA PNG files, with their version in a text chunk.

use crate::case::Failure;
use crate::error::{Error, write_file};
use crate::{Case, Difference, Picture, Run, Verdict};
use std::path::Path;

const KEYWORD: &str = "Tercet reference";
/// The target's own bytes, from the top row, with no colour conversion.
const VERSION: &str = "1";

/// A file with no version has version 1, since a PNG optimiser drops the chunk.
fn load(path: &Path) -> Result<Picture, Error> {
    let picture = Picture::load(path)?;
    let file = std::fs::File::open(path).map_err(|error| Error::file("read", path, error))?;
    let reader = png::Decoder::new(std::io::BufReader::new(file)).read_info();
    let reader = reader.map_err(|error| Error::file("read", path, error))?;
    match reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == KEYWORD) {
        Some(chunk) if chunk.text != VERSION => {
            Err(Error::file("read", path, format!("it has version {}, and this Tercet reads {VERSION}", chunk.text)))
        }
        _ => Ok(picture),
    }
}

fn encode(picture: &Picture, version: &str) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.add_text_chunk(KEYWORD.into(), version.into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels().as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

fn save(path: &Path, picture: &Picture) -> Result<(), Error> {
    write_file(path, &encode(picture, VERSION).map_err(|error| Error::file("write", path, error))?)
}

pub(crate) fn stored(path: &Path) -> Result<Picture, Failure> {
    load(path).map_err(|error| (Verdict::Missing, format!("{error}; TERCET_UPDATE=1 writes it")))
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
    match stored(path) {
        Ok(old) if suits(&old) => Ok(old),
        _ => save(path, new).map(|()| new.clone()).map_err(|error| (Verdict::Missing, error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_later_version_is_refused() {
        let (folder, picture) = (tempfile::tempdir().unwrap(), Picture::from_fn(3, 2, |x, y| [x as u8, y as u8, 7, 0]));
        let path = folder.path().join("a.png");
        save(&path, &picture).unwrap();
        assert_eq!(load(&path).unwrap(), picture);
        picture.save(&path).unwrap();
        assert_eq!(load(&path).unwrap(), picture);
        std::fs::write(&path, encode(&picture, "2").unwrap()).unwrap();
        assert!(load(&path).unwrap_err().to_string().contains("it has version 2"));
    }
}
