//! Chooses a card, a connector, a mode and a CRTC, the part of a card that reads a buffer out to a connector.

use super::card::{self, Card};
use super::{ScreenDesc, ScreenError};
use drm::control::connector::{self, State};
use drm::control::{Device, Mode, ModeFlags, ModeTypeFlags, ResourceHandles, crtc};
use std::path::Path;

pub(super) struct Output {
    pub card: Card,
    pub name: String,
    pub connector: connector::Handle,
    pub mode: Mode,
    /// As it was when the card was opened.
    pub crtc: crtc::Info,
    /// Those that the CRTC was driving then.
    console_connectors: Vec<connector::Handle>,
}

impl Output {
    /// The first card that has such a screen. If none has, the error is that of the card that came nearest.
    pub fn find(desc: &ScreenDesc) -> Result<Self, ScreenError> {
        if let Some(path) = &desc.card {
            return Self::on_card(path, desc);
        }
        let mut nearest = ScreenError::NoCard(card::FOLDER.into());
        for path in card::paths() {
            match Self::on_card(&path, desc) {
                Ok(output) => return Ok(output),
                Err(error) if nearness(&error) > nearness(&nearest) => nearest = error,
                Err(_) => {}
            }
        }
        Err(nearest)
    }

    fn on_card(path: &Path, desc: &ScreenDesc) -> Result<Self, ScreenError> {
        let card = Card::open(path)?;
        // A card that only draws refuses this.
        let resources = card.resource_handles().ok().filter(|resources| !resources.connectors().is_empty());
        let resources = resources.ok_or_else(|| ScreenError::NoCard(path.to_owned()))?;
        if !card.is_master() {
            return Err(ScreenError::Busy(path.to_owned()));
        }
        let probe =
            |&handle: &connector::Handle| card.call("read a connector", |card| card.get_connector(handle, true));
        let connectors: Result<Vec<_>, _> = resources.connectors().iter().map(probe).collect();
        let connectors = connectors.map_err(ScreenError::Driver)?;
        let connector = choose_connector(&connectors, desc.connector.as_deref())?;
        let mode = choose_mode(connector, desc.size)?;
        let crtc = choose_crtc(&card, &resources, connector).map_err(ScreenError::Driver)?;
        let driven = connectors.iter().filter(|other| current_crtc(&card, other) == Some(crtc.handle()));
        let console_connectors = driven.map(connector::Info::handle).collect();
        Ok(Self { name: connector.to_string(), connector: connector.handle(), mode, crtc, console_connectors, card })
    }

    pub fn size(&self) -> [u32; 2] {
        size(&self.mode)
    }

    /// Shows what was shown before, or turns the CRTC off if it was off.
    pub fn restore_console(&self) -> Result<(), String> {
        let (crtc, connectors) = (&self.crtc, &self.console_connectors);
        self.card.call("show the console again", |card| match crtc.framebuffer().zip(crtc.mode()) {
            Some((buffer, mode)) => card.set_crtc(crtc.handle(), Some(buffer), crtc.position(), connectors, Some(mode)),
            None => card.set_crtc(crtc.handle(), None, (0, 0), &[], None),
        })
    }
}

/// How likely it is that the card with this error is the one that the user means.
fn nearness(error: &ScreenError) -> u32 {
    match error {
        ScreenError::NoCard(_) => 0,
        ScreenError::NoConnector { .. } => 1,
        ScreenError::NothingConnected(_) => 2,
        ScreenError::NoMode { .. } => 4,
        _ => 3,
    }
}

fn size(mode: &Mode) -> [u32; 2] {
    let (width, height) = mode.size();
    [width.into(), height.into()]
}

fn choose_connector<'a>(all: &'a [connector::Info], wanted: Option<&str>) -> Result<&'a connector::Info, ScreenError> {
    let is_named = |connector: &&connector::Info| {
        wanted.is_none_or(|wanted| connector.to_string().eq_ignore_ascii_case(wanted.trim()))
    };
    let named = all.iter().filter(is_named);
    if let (Some(wanted), None) = (wanted, named.clone().next()) {
        let known = all.iter().map(ToString::to_string).collect();
        return Err(ScreenError::NoConnector { wanted: wanted.to_owned(), known });
    }
    // A composite socket cannot tell whether it is connected, so such a one comes last.
    let usable = named.clone().filter(|it| it.state() != State::Disconnected && !it.modes().is_empty());
    let best = usable.min_by_key(|connector| connector.state() != State::Connected);
    best.ok_or_else(|| ScreenError::NothingConnected(named.map(ToString::to_string).collect()))
}

/// The kernel lists modes from the best down. Of one size, the mode nearest the preferred refresh rate is taken.
fn choose_mode(connector: &connector::Info, wanted: Option<[u32; 2]>) -> Result<Mode, ScreenError> {
    let modes = connector.modes();
    let preferred = modes.iter().find(|mode| mode.mode_type().contains(ModeTypeFlags::PREFERRED)).unwrap_or(&modes[0]);
    let Some(wanted) = wanted.filter(|&wanted| wanted != size(preferred)) else { return Ok(*preferred) };
    let oddness =
        |mode: &&Mode| (mode.flags().contains(ModeFlags::INTERLACE), mode.vrefresh().abs_diff(preferred.vrefresh()));
    modes.iter().filter(|mode| size(mode) == wanted).min_by_key(oddness).copied().ok_or_else(|| {
        let mut known: Vec<_> = modes.iter().map(size).collect();
        known.sort_by(|a, b| b.cmp(a));
        known.dedup();
        ScreenError::NoMode { connector: connector.to_string(), wanted, known }
    })
}

fn current_crtc(card: &Card, connector: &connector::Info) -> Option<crtc::Handle> {
    card.get_encoder(connector.current_encoder()?).ok()?.crtc()
}

/// The CRTC that drives the connector already, or else one that can: an idle one, if there is any.
fn choose_crtc(card: &Card, resources: &ResourceHandles, connector: &connector::Info) -> Result<crtc::Info, String> {
    let mut possible = Vec::new();
    for &encoder in connector.encoders() {
        let encoder = card.call("read an encoder", |card| card.get_encoder(encoder))?;
        for crtc in resources.filter_crtcs(encoder.possible_crtcs()) {
            possible.push(card.call("read a CRTC", |card| card.get_crtc(crtc))?);
        }
    }
    let current = current_crtc(card, connector);
    let best = possible.into_iter().min_by_key(|crtc| (Some(crtc.handle()) != current, crtc.mode().is_some()));
    best.ok_or_else(|| format!("{} has no CRTC for {connector}", card.path.display()))
}
