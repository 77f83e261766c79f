//! The last pass of a frame: the scene over the sky, exposure, the tone map and the sRGB curve.

use crate::cache::{GroupCache, PipelineCache};
use crate::sky::Sky;
use crate::validate::invalid;
use crate::wgsl::composite::{self, Display, Variant};
use crate::{Frame, Targets};
use tercet::{
    Device, Error, Filter, Format, FormatKind, GroupDesc, Pass, PassDesc, PipelineDesc, Sampler, SamplerDesc, Texture,
};

/// How exposed colours are fitted into 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Narkowicz's fit of the ACES curve.
    #[default]
    Aces,
    /// Anything above 1 is cut off.
    None,
}

/// Turns the scene's target into a picture for display.
pub struct Composite {
    format: Format,
    tone_map: ToneMap,
    pipelines: PipelineCache<Variant>,
    sampler: Sampler,
    group: GroupCache<Texture>,
}

impl Composite {
    /// For an output of this format. An sRGB format and its plain twin end up holding the same bytes.
    pub fn new(device: &mut Device, output_format: Format) -> Result<Self, Error> {
        let mut composite = Self {
            format: output_format,
            tone_map: ToneMap::default(),
            pipelines: PipelineCache::default(),
            sampler: device.create_sampler(SamplerDesc::new("composite", Filter::Nearest))?,
            group: GroupCache::default(),
        };
        composite.pipeline(device, Variant::default())?;
        Ok(composite)
    }

    /// Changes the tone map.
    pub fn set_tone_map(&mut self, tone_map: ToneMap) {
        self.tone_map = tone_map;
    }

    /// Draws to `output`, which has the size of `targets`, and submits that. With no sky, black is behind the scene.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        sky: Option<&mut Sky>,
        output: Texture,
    ) -> Result<(), Error> {
        let mut pass = device.pass(PassDesc::new("composite").color(output))?;
        self.record(device, &mut pass, frame, targets, sky)?;
        device.submit([pass])
    }

    /// Like [`draw`](Self::draw), into a pass of yours that has no depth, such as one to a window.
    pub fn record(
        &mut self,
        device: &mut Device,
        pass: &mut Pass,
        frame: &Frame,
        targets: &Targets,
        sky: Option<&mut Sky>,
    ) -> Result<(), Error> {
        if pass.size() != targets.size() {
            let (output, scene) = (pass.size(), targets.size());
            let problem = format!("the output is {output:?} but the scene is {scene:?}; resize one");
            return Err(invalid("composite", problem));
        }
        if !(frame.exposure > 0.0 && frame.exposure.is_finite()) {
            return Err(invalid("composite", format!("the exposure is {}; it must be above 0", frame.exposure)));
        }
        let variant = Variant { sky: sky.is_some() };
        let (shader, scene) = (composite::shader(variant), targets.color());
        pass.set_pipeline(self.pipeline(device, variant)?);
        let group = || GroupDesc::new(&shader, 1).texture(1, scene).sampler(2, self.sampler);
        pass.set_group(1, self.group.get(device, scene, group)?);
        pass.set_uniforms(&Display {
            exposure: frame.exposure,
            encoded: targets.is_encoded(),
            aces: self.tone_map == ToneMap::Aces,
            srgb: self.format.kind() != FormatKind::Srgb,
        });
        if let Some(sky) = sky {
            sky.bind(device, pass, &shader)?;
        }
        pass.draw(0..3);
        Ok(())
    }

    /// Frees its resources.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.group.destroy(device)?;
        device.destroy(self.sampler)?;
        self.pipelines.destroy(device)
    }

    fn pipeline(&mut self, device: &mut Device, variant: Variant) -> Result<tercet::Pipeline, Error> {
        self.pipelines.get(device, variant, || PipelineDesc::new(composite::shader(variant)).target(self.format))
    }
}
