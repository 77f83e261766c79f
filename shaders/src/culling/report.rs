//! What was asked of culling, and what came of it.

use super::geometry::Clusters;
use crate::Tier;
use std::fmt;

/// How much is done to avoid drawing what cannot be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CullMode {
    /// Everything is drawn.
    #[default]
    Forward,
    /// The CPU tests each cluster against the frustum.
    CpuClusters,
    /// The GPU tests each cluster against the frustum.
    GpuClusters,
    /// Clusters are also tested against a depth pyramid of the occluders, and each pixel is shaded once.
    Visibility,
}

impl CullMode {
    /// Every mode, from the least work saved to the most.
    pub const ALL: &[Self] = &[Self::Forward, Self::CpuClusters, Self::GpuClusters, Self::Visibility];
}

/// What really runs for a [`CullMode`] on one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Method {
    /// Where clusters are tested, if they are.
    pub tier: Option<Tier>,
    /// Whether they are tested against occluders, besides the frustum.
    pub occlusion: bool,
    /// Whether [`Scenery`](super::Scenery) shades from a visibility buffer, and not as it draws.
    pub visibility_buffer: bool,
}

impl Method {
    pub(super) fn of(mode: CullMode, best: Tier) -> Self {
        let tier = match mode {
            CullMode::Forward => None,
            CullMode::CpuClusters => Some(Tier::Cpu),
            CullMode::GpuClusters | CullMode::Visibility => Some(best),
        };
        let occlusion = mode == CullMode::Visibility;
        Self { tier, occlusion, visibility_buffer: occlusion && best != Tier::Cpu }
    }

    /// Whether a material must be drawn in its `COLLAPSE` variant to hide the rejected clusters.
    pub fn collapses(self) -> bool {
        self.tier == Some(Tier::Fragment)
    }

    pub(super) fn is_on_gpu(self) -> bool {
        self.tier.is_some_and(|tier| tier != Tier::Cpu)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tests = if self.occlusion { "frustum and Hi-Z" } else { "frustum" };
        let shading = if self.visibility_buffer { "visibility buffer" } else { "forward" };
        match self.tier {
            Some(tier) => write!(f, "{tests} by {tier}, {shading}"),
            None => write!(f, "no culling, {shading}"),
        }
    }
}

/// What became of one cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It passed every test.
    Drawn,
    /// Its box lies outside one of the frustum's planes.
    OutsideFrustum,
    /// Its box lies behind the occluders.
    Occluded,
}

/// What became of the clusters in one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// What ran.
    pub method: Method,
    /// Each cluster's verdict, by its number.
    pub verdicts: Vec<Verdict>,
    /// Clusters that the frustum rejected.
    pub outside_frustum: u32,
    /// Clusters that passed the frustum, and that the depth pyramid rejected.
    pub occluded: u32,
    /// Clusters that were drawn.
    pub drawn: u32,
    /// The triangles in those.
    pub triangles: u64,
}

impl Counters {
    pub(super) fn new(method: Method, verdicts: Vec<Verdict>, clusters: &Clusters) -> Self {
        let count = |among: &[Verdict], wanted| among.iter().filter(|&&verdict| verdict == wanted).count() as u32;
        let triangles = clusters.batches.iter().map(|batch| {
            let drawn = count(&verdicts[batch.clusters.start as usize..batch.clusters.end as usize], Verdict::Drawn);
            u64::from(drawn) * clusters.triangles_of(batch).len() as u64
        });
        Self {
            method,
            outside_frustum: count(&verdicts, Verdict::OutsideFrustum),
            occluded: count(&verdicts, Verdict::Occluded),
            drawn: count(&verdicts, Verdict::Drawn),
            triangles: triangles.sum(),
            verdicts,
        }
    }

    /// From the texels that the GPU wrote.
    pub(super) fn from_texels(method: Method, texels: &[u8], clusters: &Clusters) -> Self {
        let verdicts = texels.iter().step_by(4).take(clusters.bounds.len()).map(|code| match code {
            0 => Verdict::Drawn,
            1 => Verdict::OutsideFrustum,
            _ => Verdict::Occluded,
        });
        Self::new(method, verdicts.collect(), clusters)
    }
}
