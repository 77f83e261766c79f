//! Pictures in memory, from a device or a file.

use crate::error::{Error, write_file};
use crate::{TexelKind, Texels};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageReader, RgbaImage, imageops};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use tercet::{Device, Format, Rect, Texture};

/// RGBA pixels of 8 bits a channel, exactly as they were stored. Row 0 is the top.
///
/// One from a float target also has its [texels](Self::texels), and those are what is compared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Picture {
    image: RgbaImage,
    texels: Option<Arc<Texels>>,
}

impl Picture {
    fn plain(image: RgbaImage) -> Self {
        Self { image, texels: None }
    }

    pub(crate) fn of_texels(texels: Texels) -> Self {
        let mut pixels = texels.pixels();
        let next = |_, _| texels.colour(pixels.next().expect("texels fill their size"));
        let picture = Self::from_fn(texels.size[0], texels.size[1], next);
        Self { texels: (texels.kind != TexelKind::Unorm8).then(|| Arc::new(texels)), ..picture }
    }

    /// A picture of these bytes: rows from the top, with no padding.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Error> {
        let given = rgba.len();
        let fits = given > 0 && given as u128 == u128::from(width) * u128::from(height) * 4;
        RgbaImage::from_raw(width, height, rgba).filter(|_| fits).map(Self::plain).ok_or(Error::Size {
            width,
            height,
            given,
        })
    }

    /// A picture whose pixel at `x`, `y` is `pixel(x, y)`. It has at least one.
    pub fn from_fn(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        Self::plain(RgbaImage::from_fn(width.max(1), height.max(1), |x, y| pixel(x, y).into()))
    }

    /// Reads an `Rgba8Unorm` or `Rgba8Srgb` texture, or one of floats, and waits for it.
    #[track_caller]
    pub fn read(device: &mut Device, texture: Texture) -> Result<Self, Error> {
        use Format::*;
        let desc = device.texture_desc(texture)?;
        let (format, [width, height, _]) = (desc.format, desc.size);
        let has_floats = matches!(format, R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float);
        if !has_floats && !matches!(format, Rgba8Unorm | Rgba8Srgb) {
            return Err(Error::Format(format));
        }
        let bytes = device.read_texture(texture.level(0).size([width, height, 1]))?;
        if !has_floats {
            return Self::new(width, height, bytes);
        }
        Texels::from_bytes(format, [width, height], &bytes).map(Self::of_texels).ok_or(Error::Format(format))
    }

    /// Reads a PNG or JPEG file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let decode = || ImageReader::open(path)?.with_guessed_format()?.decode();
        decode().map(|image| Self::plain(image.into_rgba8())).map_err(|error| Error::file("read", path, error))
    }

    /// Writes a PNG file, creating its folder if need be.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(path.as_ref(), &self.png(CompressionType::Default))
    }

    fn png(&self, compression: CompressionType) -> Vec<u8> {
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, compression, FilterType::Adaptive);
        self.image.write_with_encoder(encoder).expect("a picture has pixels, and writing to memory cannot fail");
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
            imageops::replace(&mut row.image, &picture.image, left, 0);
            left += i64::from(picture.width());
        }
        row
    }

    /// The part inside `rect`, which is cut to fit and to hold at least one pixel.
    pub fn crop(&self, rect: Rect) -> Self {
        if let Some(texels) = &self.texels {
            return Self::of_texels(texels.crop(rect));
        }
        let (left, top) = (rect.x.min(self.width() - 1), rect.y.min(self.height() - 1));
        let width = rect.width.min(self.width() - left);
        let height = rect.height.min(self.height() - top);
        Self::from_fn(width, height, |x, y| self.pixel(left + x, top + y))
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.image.width()
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.image.height()
    }

    /// The pixel at `x`, `y` from the top left. Panics outside the picture.
    #[track_caller]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.image.get_pixel(x, y).0
    }

    /// Every pixel, in rows from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.image.as_raw().as_chunks().0
    }

    /// The numbers that the pixels stand for, if the target held more than 8 bits a channel.
    pub fn texels(&self) -> Option<&Texels> {
        self.texels.as_deref()
    }

    /// Whether it is one colour all over.
    pub fn is_flat(&self) -> bool {
        self.texels().map_or_else(|| self.pixels().windows(2).all(|pair| pair[0] == pair[1]), Texels::is_flat)
    }

    /// Its texels, or else its pixels.
    pub(crate) fn numbers(&self) -> Cow<'_, Texels> {
        let pixels = || {
            let words = self.image.iter().map(|&byte| byte.into()).collect();
            Texels { size: [self.width(), self.height()], channels: 4, kind: TexelKind::Unorm8, words }
        };
        self.texels().map_or_else(|| Cow::Owned(pixels()), Cow::Borrowed)
    }

    pub(crate) fn drop_texels(&mut self) {
        self.texels = None;
    }

    pub(crate) fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(self.png(CompressionType::Fast))
    }

    pub(crate) fn size(&self) -> (u32, u32) {
        self.image.dimensions()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({} x {})", self.width(), self.height())
    }
}

/// Both forms hold a PNG file in base 64.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Pixels(String),
    /// Each pixel of the file is the four bytes of one word, the lowest first.
    Texels {
        kind: TexelKind,
        channels: u32,
        words: String,
    },
}

impl Serialize for Picture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(texels) = self.texels() else { return Stored::Pixels(self.to_base64()).serialize(serializer) };
        let (channels, bytes) = (texels.channels as u32, texels.words.iter().flat_map(|word| word.to_le_bytes()));
        let words = Self::new(self.width() * channels, self.height(), bytes.collect()).map_err(ser::Error::custom)?;
        Stored::Texels { kind: texels.kind, channels, words: words.to_base64() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Picture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decode = |text: String| {
            let png = BASE64_STANDARD.decode(text).map_err(de::Error::custom)?;
            Ok(Self::plain(image::load_from_memory(&png).map_err(de::Error::custom)?.into_rgba8()))
        };
        let (kind, channels, file) = match Stored::deserialize(deserializer)? {
            Stored::Pixels(text) => return decode(text),
            Stored::Texels { kind, channels, words } => (kind, channels, decode(words)?),
        };
        let words = file.pixels().iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let texels = Texels::new([file.width() / channels.max(1), file.height()], channels as usize, kind, words);
        texels.map(Self::of_texels).ok_or_else(|| de::Error::custom("a picture's numbers do not fill its pixels"))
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
