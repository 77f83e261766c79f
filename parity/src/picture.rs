//! Pictures in memory, from a device or a file.

use crate::error::{Error, write_file};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageReader, RgbaImage, imageops};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::path::Path;
use tercet::{Device, Format, Rect, Texture};

/// RGBA pixels of 8 bits a channel, exactly as they were stored. Row 0 is the top.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Picture(RgbaImage);

impl Picture {
    /// A picture of these bytes: rows from the top, with no padding.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Error> {
        let given = rgba.len();
        let fits = given > 0 && given as u128 == u128::from(width) * u128::from(height) * 4;
        RgbaImage::from_raw(width, height, rgba).filter(|_| fits).map(Self).ok_or(Error::Size { width, height, given })
    }

    /// A picture whose pixel at `x`, `y` is `pixel(x, y)`. It has at least one.
    pub fn from_fn(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        Self(RgbaImage::from_fn(width.max(1), height.max(1), |x, y| pixel(x, y).into()))
    }

    /// Reads an `Rgba8Unorm` or `Rgba8Srgb` texture, and waits for it.
    #[track_caller]
    pub fn read(device: &mut Device, texture: Texture) -> Result<Self, Error> {
        let desc = device.texture_desc(texture)?;
        let [width, height, _] = desc.size;
        if !matches!(desc.format, Format::Rgba8Unorm | Format::Rgba8Srgb) {
            return Err(Error::Format(desc.format));
        }
        Self::new(width, height, device.read_texture(texture.level(0).size([width, height, 1]))?)
    }

    /// Reads a PNG or JPEG file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let decode = || ImageReader::open(path)?.with_guessed_format()?.decode();
        decode().map(|image| Self(image.into_rgba8())).map_err(|error| Error::file("read", path, error))
    }

    /// Writes a PNG file, creating its folder if need be.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(path.as_ref(), &self.png(CompressionType::Default))
    }

    fn png(&self, compression: CompressionType) -> Vec<u8> {
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, compression, FilterType::Adaptive);
        self.0.write_with_encoder(encoder).expect("a picture has pixels, and writing to memory cannot fail");
        png
    }

    /// The pictures in a row, from the left.
    pub fn side_by_side<'a>(pictures: impl IntoIterator<Item = &'a Self>) -> Self {
        let pictures: Vec<_> = pictures.into_iter().collect();
        let width = pictures.iter().map(|picture| picture.width()).sum();
        let height = pictures.iter().map(|picture| picture.height()).max().unwrap_or(0);
        let mut row = Self::from_fn(width, height, |_, _| [0; 4]);
        let mut left = 0;
        for picture in pictures {
            imageops::replace(&mut row.0, &picture.0, left, 0);
            left += i64::from(picture.width());
        }
        row
    }

    /// The part inside `rect`, which is cut to fit and to hold at least one pixel.
    pub fn crop(&self, rect: Rect) -> Self {
        let (left, top) = (rect.x.min(self.width() - 1), rect.y.min(self.height() - 1));
        let width = rect.width.min(self.width() - left);
        let height = rect.height.min(self.height() - top);
        Self::from_fn(width, height, |x, y| self.pixel(left + x, top + y))
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.0.width()
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.0.height()
    }

    /// The pixel at `x`, `y` from the top left. Panics outside the picture.
    #[track_caller]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.0.get_pixel(x, y).0
    }

    /// Every pixel, in rows from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.0.as_raw().as_chunks().0
    }

    /// Whether it is one colour all over.
    pub fn is_flat(&self) -> bool {
        self.pixels().windows(2).all(|pair| pair[0] == pair[1])
    }

    pub(crate) fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(self.png(CompressionType::Fast))
    }

    pub(crate) fn size(&self) -> (u32, u32) {
        self.0.dimensions()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({} x {})", self.width(), self.height())
    }
}

/// As a PNG file in base 64.
impl Serialize for Picture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_base64())
    }
}

impl<'de> Deserialize<'de> for Picture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let png = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)?;
        Ok(Self(image::load_from_memory(&png).map_err(de::Error::custom)?.into_rgba8()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp() -> Picture {
        Picture::from_fn(5, 3, |x, y| [x as u8 * 50, y as u8 * 100, 7, x as u8])
    }

    #[test]
    fn a_saved_picture_comes_back_with_the_colour_of_its_transparent_pixels() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new folder/ramp.png");
        ramp().save(&path).unwrap();
        assert_eq!(Picture::load(&path).unwrap(), ramp());
    }

    #[test]
    fn a_crop_of_a_row_is_the_picture_that_was_put_there() {
        let row = Picture::side_by_side([&Picture::from_fn(2, 1, |_, _| [9; 4]), &ramp()]);
        assert_eq!(row.crop(Rect::new(2, 0, 100, 100)), ramp());
    }

    #[test]
    fn bytes_must_fit_the_size() {
        for (width, bytes) in [(2, 4), (1, 8), (0, 0)] {
            assert!(matches!(Picture::new(width, 1, vec![0; bytes]), Err(Error::Size { .. })));
        }
    }
}
