//! What a translated shader asks of a device.
#![warn(missing_docs)]

/// The features, extensions and limits that a device must have, by their names in Vulkan or OpenGL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// Features to enable, and properties that must hold.
    pub features: Vec<&'static str>,
    /// The names of the extensions that it needs.
    pub extensions: Vec<String>,
    /// Each limit with the least value that it must have.
    pub limits: Vec<(&'static str, u32)>,
}

impl Requirements {
    pub(crate) fn feature(&mut self, name: &'static str, is_needed: bool) {
        if is_needed && !self.features.contains(&name) {
            self.features.push(name);
        }
    }

    pub(crate) fn limit(&mut self, name: &'static str, least: u32) {
        match self.limits.iter_mut().find(|limit| limit.0 == name) {
            Some(limit) => limit.1 = limit.1.max(least),
            None if least != 0 => self.limits.push((name, least)),
            None => {}
        }
    }
}
