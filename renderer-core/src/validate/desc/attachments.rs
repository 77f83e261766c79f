//! Checks what a pass draws to, and finds a window's textures.

use super::limits;
use crate::backend::Targets;
use crate::error::Checked;
use crate::resources::{Resources, TargetFormats};
use crate::validate::{Checker, usable, within};
use crate::{
    Caps, Color, ColorAttachment, DepthAttachment, ErrorKind, Feature, Format, Load, MAX_COLOR_TARGETS, PassDesc,
    Slice, TextureDesc, Window,
};
use tercet_shader_types::{Dimension, Scalar};

pub(crate) struct PassTargets {
    pub targets: Targets,
    pub formats: TargetFormats,
    pub window: Option<Window>,
}

pub(crate) fn validate(desc: &PassDesc, resources: &Resources, caps: &Caps) -> Checked<PassTargets> {
    let check = Checker::new(&desc.label, caps);
    within(&desc.label, "the colour attachments", desc.color_count as u64, MAX_COLOR_TARGETS as u64)?;
    let (mut colors, mut depth, mut window) = (desc.colors, desc.depth, None);
    if let Some(target) = desc.window {
        let bare = desc.color_count == 0 && depth.is_none();
        check.require(bare, "a pass to a window takes no textures; call `WindowDesc::depth` for depth")?;
        let handle = target.window.or(resources.first_window).ok_or(ErrorKind::NoWindow)?;
        let textures = resources.windows.get(handle)?.textures;
        let color = match textures.multisampled {
            Some(samples) => ColorAttachment::new(samples).resolve(textures.color),
            None => ColorAttachment::new(textures.color),
        };
        colors[0] = Some(color.load(target.color));
        depth =
            textures.depth.map(|texture| DepthAttachment::new(texture).load(target.depth).load_stencil(target.stencil));
        window = Some(handle);
    }
    check.require(colors[0].is_some() || depth.is_some(), "it draws to nothing; call `color` or `depth`")?;

    let mut attachments = AttachmentChecker { check, resources, shape: None };
    let mut formats = TargetFormats::default();
    for (color, format) in colors.iter().flatten().zip(&mut formats.colors) {
        *format = Some(attachments.color(color)?);
    }
    if let Some(depth) = &depth {
        let format = attachments.attach(depth.slice)?.format;
        check.require(format.has_depth(), "a colour texture is given for depth; call `color`")?;
        let in_range = !matches!(depth.load, Load::Clear(value) if !(0.0..=1.0).contains(&value));
        check.require(in_range, "depth is cleared to a value from 0 to 1")?;
        formats.depth = Some(format);
    }
    let (size, samples) = attachments.shape.unwrap_or_default();
    formats.samples = samples;
    let targets = Targets { colors, depth, size, samples };
    let is_repeated = |slice| slices(&targets).filter(|&other| other == slice).count() > 1;
    check.require(!slices(&targets).any(is_repeated), "it draws to one picture twice")?;
    check.feature_if(desc.color_count > 1, Feature::MultipleTargets)?;
    check.limit("colour targets", desc.color_count as u64, caps.limits.color_targets)?;
    limits::color_bytes(&formats.colors, check)?;
    check.feature_if(desc.timed, Feature::Timers)?;
    Ok(PassTargets { targets, formats, window })
}

/// Every picture that the pass writes.
pub(crate) fn slices(targets: &Targets) -> impl Iterator<Item = Slice> + '_ {
    let colors = targets.colors.iter().flatten().flat_map(|color| [Some(color.slice), color.resolve]);
    colors.chain([targets.depth.map(|depth| depth.slice)]).flatten()
}

struct AttachmentChecker<'a> {
    check: Checker<'a>,
    resources: &'a Resources,
    /// The size and sample count of the first, which all must share.
    shape: Option<([u32; 2], u32)>,
}

impl<'a> AttachmentChecker<'a> {
    fn picture(&self, slice: Slice) -> Checked<(&'a TextureDesc, [u32; 2])> {
        let desc = &self.resources.textures.get(slice.texture)?.desc;
        usable(&desc.label, desc.target, "target")?;
        within(&desc.label, "the levels", u64::from(slice.level) + 1, desc.levels)?;
        let [width, height, layers] = desc.level_size(slice.level);
        within(&desc.label, "the layers", u64::from(slice.layer) + 1, layers)?;
        let texture = Checker { label: &desc.label, ..self.check };
        texture.feature_if(slice.level > 0, Feature::DrawToLevel)?;
        texture.feature_if(!matches!(desc.dimension, Dimension::D2 | Dimension::Cube), Feature::DrawToLayer)?;
        Ok((desc, [width, height]))
    }

    fn attach(&mut self, slice: Slice) -> Checked<&'a TextureDesc> {
        let (desc, size) = self.picture(slice)?;
        let ([width, height], samples) = *self.shape.get_or_insert((size, desc.samples));
        if (size, desc.samples) != ([width, height], samples) {
            let (label, [w, h], n) = (&desc.label, size, desc.samples);
            let problem = format!(
                "`{label}` is {w}x{h} with {n} samples, but the first attachment is {width}x{height} with {samples}"
            );
            return Err(ErrorKind::invalid(self.check.label, problem));
        }
        Ok(desc)
    }

    fn color(&mut self, color: &ColorAttachment) -> Checked<Format> {
        let (desc, check) = (self.attach(color.slice)?, self.check);
        check.require(!desc.format.has_depth(), "a depth texture is given for colour; call `depth`")?;
        if let Load::Clear(value) = color.load {
            check.require(can_hold(desc.format, value), "the clear colour has a number that its target cannot hold")?;
        }
        if let Some(slice) = color.resolve {
            let (to, size) = self.picture(slice)?;
            check.require(desc.samples > 1 && to.samples == 1, "a resolve goes from four samples to one")?;
            check.require(desc.format.scalar() == Scalar::F32, "integers cannot be resolved")?;
            check.require(to.dimension != Dimension::D3, "a resolve cannot go to a 3D texture")?;
            let alike = to.format == desc.format && size == desc.size[..2];
            check.require(alike, "a resolve goes to a picture of the same format and size")?;
            check.feature_if(slice.level > 0 || slice.layer > 0, Feature::ResolveToSlice)?;
        }
        Ok(desc.format)
    }
}

fn can_hold(format: Format, color: Color) -> bool {
    let channel_bits = 8 * format.block_bytes() / format.channels();
    let count = 2f32.powi(channel_bits as i32);
    color.to_array()[..format.channels() as usize].iter().all(|&value| match format.scalar() {
        Scalar::U32 => value.fract() == 0.0 && (0.0..count).contains(&value),
        Scalar::I32 => value.fract() == 0.0 && (-count / 2.0..count / 2.0).contains(&value),
        _ => value.is_finite(),
    })
}
