//! Whether an object has come to rest in a final state, for `--fail-early`.

use crate::object::KubeObject;
use crate::spec::Lifecycles;
use crate::value::Value;

#[derive(Default)]
pub struct FinalStateTimer {
    version: String,
    /// The final state, with the UID and the generation with which it was reached.
    reached: Option<(String, String, Value)>,
    /// The spec has changed since, so the object may run again.
    is_stale: bool,
}

impl FinalStateTimer {
    /// Takes the object as it is now, and says whether it has changed.
    pub fn observe(&mut self, object: Option<&Value>, lifecycles: &Lifecycles) -> bool {
        let object = object.cloned().unwrap_or_default();
        if self.version == object.resource_version() {
            return false;
        }
        object.resource_version().clone_into(&mut self.version);
        let lifecycle = object
            .get("status")
            .and_then(|_| lifecycles.find(object.api_version(), object.kind()));
        let state =
            lifecycle.and_then(|it| it.state(&object).ok()?.filter(|state| it.is_final(state)));
        let generation = &object["metadata"]["generation"];
        match (&self.reached, state) {
            (Some((known, uid, then)), Some(state)) if *known == state && uid == object.uid() => {
                self.is_stale = then != generation
            }
            (_, state) => {
                self.reached =
                    state.map(|state| (state, object.uid().to_owned(), generation.clone()));
                self.is_stale = false;
            }
        }
        true
    }

    pub fn state(&self) -> Option<&str> {
        self.reached
            .as_ref()
            .filter(|_| !self.is_stale)
            .map(|(state, ..)| state.as_str())
    }
}
