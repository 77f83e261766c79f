//! Gets every number that a program computes out of one device, whatever targets that has.
//!
//! The code that ships is always what is drawn. Where its numbers fit no target, it is drawn to 8 bits, and an encoded
//! form of it gives the rest of their range and precision.

use super::forms::Form;
use super::painter::{Painted, Painter, Plane};
use super::targets::{DEPTH_PLANE, colour_plane, hold_every_channel};
use super::{Job, Program, Reading, Subject, explain};
use crate::measure::OUTLIER_STEP;
use crate::{TexelKind, Texels, Verdict};
use tercet::reflect::Scalar;
use tercet_shader_compiler::Diagnostic;

pub(super) struct Reader<'a> {
    subject: &'a Subject,
    pub form: Form,
    program: Program,
    /// Found by the first draw.
    method: Option<Method>,
}

enum Method {
    Exact,
    Encoded(Program),
    /// With the reason why the encoded form cannot be drawn.
    Narrow(String),
}

impl<'a> Reader<'a> {
    pub fn new(subject: &'a Subject, form: Form) -> Result<Self, Diagnostic> {
        Ok(Self { subject, form, program: subject.in_form(form)?, method: None })
    }

    /// Why its floats have only 8 bits, if so.
    pub fn shortcoming(&self) -> Option<&str> {
        if let Some(Method::Narrow(why)) = &self.method { Some(why) } else { None }
    }

    pub fn read(&mut self, painter: &mut dyn Painter, job: &Job) -> Painted {
        let program = &self.program;
        match &self.method {
            Some(Method::Exact) => painter.paint(program, job, Reading::Exact),
            Some(Method::Narrow(_)) => painter.paint(program, job, Reading::Narrow),
            Some(Method::Encoded(encoded)) => {
                let narrow = painter.paint(program, job, Reading::Narrow)?;
                widen(painter, program, encoded, job, &narrow)
            }
            None => self.find_method(painter, job),
        }
    }

    /// What it draws when the inputs of `job` move by a rounding error, one way and the other.
    pub fn read_nudged(&mut self, painter: &mut dyn Painter, job: &Job) -> Vec<Vec<Plane>> {
        explain::nudged(self.subject, job).iter().filter_map(|job| self.read(painter, job).ok()).collect()
    }

    /// The first output as an 8-bit target holds it, with every channel.
    pub fn read_for_a_picture(&mut self, painter: &mut dyn Painter, job: &Job) -> Painted {
        if hold_every_channel(&self.program) {
            painter.paint(&self.program, job, Reading::Narrow)
        } else {
            self.read(painter, job)
        }
    }

    fn find_method(&mut self, painter: &mut dyn Painter, job: &Job) -> Painted {
        let program = &self.program;
        if program.fragment().is_none() {
            return painter.paint(program, job, Reading::Exact);
        }
        if hold_every_channel(program) {
            match painter.paint(program, job, Reading::Exact) {
                Ok(planes) if !lacks_depth(job, &planes) => {
                    self.method = Some(Method::Exact);
                    return Ok(planes);
                }
                Ok(_) | Err((Verdict::Refused, _)) => {}
                Err(failure) => return Err(failure),
            }
        }
        let narrow = painter.paint(program, job, Reading::Narrow)?;
        let encoded = self.subject.encoded(self.form);
        let widened = encoded.map_err(|error| (Verdict::Refused, error.message().to_owned())).and_then(|encoded| {
            let planes = widen(painter, program, &encoded, job, &narrow)?;
            Ok((Method::Encoded(encoded), planes))
        });
        let (method, planes) = match widened {
            Err((Verdict::Refused, why)) => (Method::Narrow(why), narrow),
            other => other?,
        };
        self.method = Some(method);
        Ok(planes)
    }
}

fn lacks_depth(job: &Job, planes: &[Plane]) -> bool {
    job.compares_depth && planes.iter().all(|plane| plane.name != DEPTH_PLANE)
}

/// `narrow` is what `program` drew to 8 bits.
fn widen(painter: &mut dyn Painter, program: &Program, encoded: &Program, job: &Job, narrow: &[Plane]) -> Painted {
    let (ports, lacks_depth) = (program.outputs(), lacks_depth(job, narrow));
    let count = ports.iter().map(|port| port.components).sum::<u32>() + u32::from(lacks_depth);
    let mut channels = painter.paint(encoded, job, Reading::Encoded(count))?.into_iter().map(|plane| plane.texels);
    let mut planes = Vec::new();
    for (port, shipped) in ports.iter().zip(narrow) {
        let kind = match port.scalar {
            Scalar::I32 => TexelKind::I32,
            Scalar::U32 => TexelKind::U32,
            _ => TexelKind::F32,
        };
        let (width, size) = (port.components as usize, shipped.texels.size);
        let mut words = vec![0; width * shipped.texels.pixels().len()];
        for (channel, bits) in channels.by_ref().take(width).enumerate() {
            for (at, &word) in bits.words.iter().enumerate() {
                words[at * width + channel] =
                    reconcile(word, shipped.texels.kind, shipped.texels.pixel(at).get(channel));
            }
        }
        planes.push(Plane::new(colour_plane(port.location), Texels { size, channels: width, kind, words }));
    }
    planes.extend(narrow.iter().find(|plane| plane.name == DEPTH_PLANE).cloned());
    planes.extend(channels.next().map(|nearness| {
        let words = nearness.words.iter().map(|&word| (1.0 - f32::from_bits(word)).to_bits()).collect();
        Plane::new(DEPTH_PLANE, Texels { kind: TexelKind::Depth, words, ..nearness })
    }));
    Ok(planes)
}

/// Where the two forms disagree, the one that ships has the last word.
fn reconcile(encoded: u32, shipped_kind: TexelKind, shipped: Option<&u32>) -> u32 {
    let Some(&shipped) = shipped else { return encoded };
    if shipped_kind != TexelKind::Unorm8 {
        return shipped;
    }
    let agrees = TexelKind::F32.to_unorm8(encoded).abs_diff(shipped as u8) <= OUTLIER_STEP / 2;
    if agrees || !f32::from_bits(encoded).is_finite() { encoded } else { (shipped as f32 / 255.0).to_bits() }
}
