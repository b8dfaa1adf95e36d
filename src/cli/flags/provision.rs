//! Flags that choose the cluster to run on.

use crate::provision::Request;
use crate::source::Diagnostic;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct ProvisionFlags {}

impl ProvisionFlags {
    pub fn request(&self) -> Result<Request, Diagnostic> {
        Ok(Request::Current)
    }
}
