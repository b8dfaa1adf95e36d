//! Whether an object has come to rest in a final state, for `--fail-early`.

use crate::object::KubeObject;
use crate::spec::Lifecycles;
use crate::value::Value;

#[derive(Default)]
pub struct FinalStateTimer {
    resource_version: String,
    reached: Option<Reached>,
}

struct Reached {
    state: String,
    uid: String,
    generation: Value,
    /// The spec has changed since, so the object may run again.
    is_stale: bool,
}

impl FinalStateTimer {
    /// Takes the object as it is now, and says whether it has changed.
    pub fn observe(&mut self, object: Option<&Value>, lifecycles: &Lifecycles) -> bool {
        let object = object.cloned().unwrap_or_default();
        if self.resource_version == object.resource_version() {
            return false;
        }
        self.resource_version = object.resource_version().to_owned();
        let generation = &object["metadata"]["generation"];
        match (&mut self.reached, final_state(&object, lifecycles)) {
            (Some(reached), Some(state))
                if reached.state == state && reached.uid == object.uid() =>
            {
                reached.is_stale = reached.generation != *generation;
            }
            (_, state) => {
                self.reached = state.map(|state| Reached {
                    state,
                    uid: object.uid().to_owned(),
                    generation: generation.clone(),
                    is_stale: false,
                });
            }
        }
        true
    }

    pub fn state(&self) -> Option<&str> {
        let reached = self.reached.as_ref().filter(|reached| !reached.is_stale)?;
        Some(&reached.state)
    }
}

fn final_state(object: &Value, lifecycles: &Lifecycles) -> Option<String> {
    // Most objects have no status, and need not pay for reading the built-in lifecycles.
    object.get("status")?;
    let lifecycle = lifecycles.find(object.api_version(), object.kind())?;
    lifecycle
        .state(object)
        .ok()?
        .filter(|state| lifecycle.is_final(state))
}
