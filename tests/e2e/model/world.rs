//! The objects of one seed, and the random writes that change them.

use fastrand::Rng;

pub const NAMES: [&str; 3] = ["a", "b", "c"];
pub const STATES: [&str; 3] = ["Red", "Green", "Blue"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    ConfigMap,
    ServiceAccount,
    /// It has no watch cache, and so no bookmarks.
    Event,
    /// A custom kind with two versions, which can be installed, retired and removed.
    Widget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub kind: Kind,
    pub name: &'static str,
    /// It tells an object from one that had its name before.
    pub incarnation: usize,
    pub state: &'static str,
    pub is_chosen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Creates the object, or changes its state or its label.
    Apply(Object),
    Delete(Object),
    InstallKind,
    /// The version that the check names is no longer served. Writes go on in the other.
    RetireVersion,
    RemoveKind,
}

/// What is done, and the objects that exist before and after each action.
pub struct History {
    /// That of each of the [`NAMES`].
    pub kinds: [Kind; 3],
    pub actions: Vec<Action>,
    pub worlds: Vec<Vec<Object>>,
}

impl History {
    pub fn new(kinds: [Kind; 3]) -> Self {
        Self {
            kinds,
            actions: Vec::new(),
            worlds: vec![Vec::new()],
        }
    }

    pub fn present(&self) -> &[Object] {
        &self.worlds[self.actions.len()]
    }

    pub fn act(&mut self, action: Action) {
        let mut world = self.present().to_vec();
        match action {
            Action::Apply(object) => {
                world.retain(|other| other.name != object.name);
                world.push(object);
            }
            Action::Delete(object) => world.retain(|other| other.name != object.name),
            Action::RemoveKind => world.clear(),
            Action::InstallKind | Action::RetireVersion => {}
        }
        self.actions.push(action);
        self.worlds.push(world);
    }

    pub fn write_at_random(&mut self, random: &mut Rng, count: usize) {
        for _ in 0..count {
            let action = self.random_write(random);
            self.act(action);
        }
    }

    fn random_write(&self, random: &mut Rng) -> Action {
        let index = random.usize(..NAMES.len());
        let name = NAMES[index];
        let state = random.choice(STATES).unwrap();
        let Some(&object) = self.present().iter().find(|object| object.name == name) else {
            return Action::Apply(Object {
                kind: self.kinds[index],
                name,
                incarnation: self.actions.len(),
                state,
                is_chosen: random.bool(),
            });
        };
        match random.u8(..5) {
            0 | 1 => Action::Delete(object),
            2 => Action::Apply(Object {
                is_chosen: !object.is_chosen,
                ..object
            }),
            _ => Action::Apply(Object { state, ..object }),
        }
    }
}
