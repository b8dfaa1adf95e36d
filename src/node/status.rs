//! A Pod's status as a kubelet writes it, worked out from the states of its containers.

use std::net::Ipv4Addr;

use jiff::Timestamp;

use crate::object::KubeObject;
use crate::value::{Value, value};

/// The first address of a range that is reserved for tests, and leads to no real host.
pub const HOST_IP: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

pub const PULL_FAILED: &str = "ErrImagePull";
pub const PULL_BACK_OFF: &str = "ImagePullBackOff";
pub const CRASH_BACK_OFF: &str = "CrashLoopBackOff";
const CREATING: &str = "ContainerCreating";
const INITIALIZING: &str = "PodInitializing";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub code: u8,
    pub reason: &'static str,
}

impl Exit {
    pub const OUT_OF_MEMORY: Self = Self {
        code: 137,
        reason: "OOMKilled",
    };
    const NEVER_STARTED: Self = Self {
        code: 137,
        reason: "ContainerStatusUnknown",
    };
    /// That of a process which SIGTERM ends.
    const TERMINATED: Self = Self::with_code(143);

    pub const fn with_code(code: u8) -> Self {
        let reason = if code == 0 { "Completed" } else { "Error" };
        Self { code, reason }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerState {
    /// With the reason.
    Waiting(&'static str),
    Running {
        is_ready: bool,
    },
    Terminated(Exit),
}

/// Writes the next status of one Pod.
pub struct StatusWriter<'a> {
    pub pod: &'a Value,
    pub pod_ip: Ipv4Addr,
    pub now: Timestamp,
}

pub fn is_sidecar(init_container: &Value) -> bool {
    init_container["restartPolicy"].text() == "Always"
}

/// Null if the Pod has none of this type.
pub fn condition<'a>(pod: &'a Value, kind: &str) -> &'a Value {
    entry(&pod["status"]["conditions"], "type", kind)
}

/// The element of a list whose `key` has this value, or null.
pub fn entry<'a>(list: &'a Value, key: &str, wanted: &str) -> &'a Value {
    static ABSENT: Value = Value::Null;
    let found = list.items().iter().find(|item| item[key].text() == wanted);
    found.unwrap_or(&ABSENT)
}

impl StatusWriter<'_> {
    pub fn unschedulable(&self) -> Value {
        let why = "0/1 nodes are available: the test made this Pod unschedulable.";
        let scheduled = self.condition("PodScheduled", false, Some("Unschedulable"), Some(why));
        self.with_conditions(self.pod["status"].clone(), vec![scheduled])
    }

    /// The first status, in which nothing has started.
    pub fn creating(&self) -> Value {
        if self.pod["spec"]["initContainers"].items().is_empty() {
            self.containers(ContainerState::Waiting(CREATING))
        } else {
            self.initializing(0, ContainerState::Waiting(INITIALIZING))
        }
    }

    /// The init container at `position` is in `state`, and those before it have done their part.
    pub fn initializing(&self, position: usize, state: ContainerState) -> Value {
        let waiting = ContainerState::Waiting(INITIALIZING);
        let init = self.statuses("initContainers", |index, container, _| {
            match index.cmp(&position) {
                std::cmp::Ordering::Less => initialized(container),
                std::cmp::Ordering::Equal => state,
                std::cmp::Ordering::Greater => waiting,
            }
        });
        let main = self.statuses("containers", |_, _, _| waiting);
        self.status("Pending", init, main)
    }

    /// The init containers have done their part, and all the others are in `state`.
    pub fn containers(&self, state: ContainerState) -> Value {
        let init = self.statuses("initContainers", |_, container, _| initialized(container));
        let main = self.statuses("containers", |_, _, _| state);
        let has_started = !matches!(state, ContainerState::Waiting(_))
            || self.pod["status"]["phase"].text() == "Running";
        self.status(if has_started { "Running" } else { "Pending" }, init, main)
    }

    /// The last status. Whatever still runs is stopped.
    pub fn ended(&self) -> Value {
        self.stopped(Exit::TERMINATED)
    }

    pub fn evicted(&self) -> Value {
        let why = "The node was low on resource: memory.";
        let status = self.stopped(Exit::with_code(137));
        let status = status.merged(&value!({"reason": "Evicted", "message": why}));
        let reason = Some("TerminationByKubelet");
        let disruption = self.condition("DisruptionTarget", true, reason, Some(why));
        self.with_conditions(status, vec![disruption])
    }

    fn stopped(&self, exit: Exit) -> Value {
        let stop = |_: usize, _: &Value, former: &Value| {
            let has_run = former["state"].get("running").is_some()
                || former["lastState"].get("terminated").is_some();
            ContainerState::Terminated(if has_run { exit } else { Exit::NEVER_STARTED })
        };
        let init = self.statuses("initContainers", stop);
        let main = self.statuses("containers", stop);
        let has_succeeded = main
            .iter()
            .all(|status| status["state"]["terminated"]["exitCode"].as_i64() == Some(0));
        self.status(
            if has_succeeded { "Succeeded" } else { "Failed" },
            init,
            main,
        )
    }

    /// `state_of` gets each container's position, its spec and its former status.
    fn statuses(
        &self,
        list: &str,
        state_of: impl Fn(usize, &Value, &Value) -> ContainerState,
    ) -> Vec<Value> {
        let is_init = list == "initContainers";
        let formers = if is_init {
            &self.pod["status"]["initContainerStatuses"]
        } else {
            &self.pod["status"]["containerStatuses"]
        };
        let mut statuses = Vec::new();
        for (index, container) in self.pod["spec"][list].items().iter().enumerate() {
            let former = entry(formers, "name", container["name"].text());
            let state = state_of(index, container, former);
            let mut status = self.container_status(container, former, state);
            // An init container counts as ready once it has succeeded.
            if is_init && !is_sidecar(container) {
                let code = status["state"]["terminated"]["exitCode"].as_i64();
                status = status.with(&["ready"], code == Some(0));
            }
            statuses.push(status);
        }
        statuses
    }

    fn container_status(&self, container: &Value, former: &Value, state: ContainerState) -> Value {
        let name = container["name"].text();
        let image = container["image"].text();
        let was_running = former["state"].get("running").is_some();
        let was_terminated = former["state"].get("terminated").is_some();
        let is_running = matches!(state, ContainerState::Running { .. });

        // A run that is over moves to `lastState` when the container goes on to something else.
        let last_state = match state {
            ContainerState::Waiting(_) | ContainerState::Running { .. } if was_terminated => {
                former["state"].clone()
            }
            _ => former.get("lastState").cloned().unwrap_or(value!({})),
        };
        let is_restart = is_running && !was_running && last_state.get("terminated").is_some();
        let restarts = former["restartCount"].as_i64().unwrap_or(0) + i64::from(is_restart);
        let id = format!("simulated://{}-{name}-{restarts}", self.pod.uid());
        let started_at = match former["state"]["running"]["startedAt"].as_str() {
            Some(time) => time.to_owned(),
            None => self.time(),
        };
        let described = match state {
            ContainerState::Waiting(reason) => self.waiting(reason, container),
            ContainerState::Running { .. } => value!({"running": {"startedAt": started_at}}),
            ContainerState::Terminated(_) if was_terminated => former["state"].clone(),
            ContainerState::Terminated(exit) => value!({"terminated": {
                "exitCode": exit.code,
                "reason": exit.reason,
                "startedAt": started_at,
                "finishedAt": self.time(),
                "containerID": id,
            }}),
        };
        let status = value!({
            "name": name,
            "image": image,
            "imageID": "",
            "ready": state == ContainerState::Running { is_ready: true },
            "started": is_running,
            "restartCount": restarts,
            "state": described,
            "lastState": last_state,
        });
        if is_running || former.get("containerID").is_some() {
            status.merged(&value!({"containerID": id, "imageID": format!("simulated://{image}")}))
        } else {
            status
        }
    }

    fn waiting(&self, reason: &str, container: &Value) -> Value {
        let image = container["image"].text();
        let message = match reason {
            PULL_FAILED => format!("failed to pull image \"{image}\": the test made it fail"),
            PULL_BACK_OFF => format!("Back-off pulling image \"{image}\""),
            CRASH_BACK_OFF => format!(
                "back-off restarting failed container={} pod={}",
                container["name"].text(),
                self.pod.name()
            ),
            _ => return value!({"waiting": {"reason": reason}}),
        };
        value!({"waiting": {"reason": reason, "message": message}})
    }

    fn status(&self, phase: &str, init: Vec<Value>, main: Vec<Value>) -> Value {
        let former = &self.pod["status"];
        let has_sandbox = init.iter().chain(&main).any(|status| {
            let reason = status["state"]["waiting"]["reason"].text();
            ![CREATING, INITIALIZING].contains(&reason)
        });
        let conditions = self.conditions(phase, has_sandbox, &init, &main);
        let mut status = former.merged(&value!({
            "phase": phase,
            "hostIP": HOST_IP,
            "hostIPs": [{"ip": HOST_IP}],
            "startTime": former["startTime"].as_str().map_or_else(|| self.time(), str::to_owned),
            "containerStatuses": main,
        }));
        if !init.is_empty() {
            status = status.with(&["initContainerStatuses"], init);
        }
        if has_sandbox && former.get("podIP").is_none() {
            let is_on_host = self.pod["spec"]["hostNetwork"].as_bool() == Some(true);
            let ip = if is_on_host { HOST_IP } else { self.pod_ip };
            status = status.merged(&value!({"podIP": ip, "podIPs": [{"ip": ip}]}));
        }
        self.with_conditions(status, conditions)
    }

    fn conditions(
        &self,
        phase: &str,
        has_sandbox: bool,
        init: &[Value],
        main: &[Value],
    ) -> Vec<Value> {
        let ending = match phase {
            "Succeeded" => Some("PodCompleted"),
            "Failed" => Some("PodFailed"),
            _ => None,
        };
        let has_sandbox = has_sandbox && ending.is_none();
        let was_initialized = condition(self.pod, "Initialized")["status"].text() == "True";
        let initialized = match unready(init) {
            Some(names) if !was_initialized => {
                let why = format!("containers with incomplete status: [{names}]");
                self.condition(
                    "Initialized",
                    false,
                    Some("ContainersNotInitialized"),
                    Some(&why),
                )
            }
            _ => self.condition(
                "Initialized",
                true,
                ending.filter(|_| phase == "Succeeded"),
                None,
            ),
        };
        let containers_ready = |kind| match unready(main) {
            Some(_) if ending.is_some() => self.condition(kind, false, ending, None),
            Some(names) => {
                let why = format!("containers with unready status: [{names}]");
                self.condition(kind, false, Some("ContainersNotReady"), Some(&why))
            }
            None => self.condition(kind, true, None, None),
        };
        let ready = match self.closed_readiness_gate() {
            Some(gate) if unready(main).is_none() => {
                let why = format!("the status of pod readiness gate \"{gate}\" is not \"True\"");
                self.condition("Ready", false, Some("ReadinessGatesNotReady"), Some(&why))
            }
            _ => containers_ready("Ready"),
        };
        vec![
            self.condition("PodReadyToStartContainers", has_sandbox, None, None),
            initialized,
            ready,
            containers_ready("ContainersReady"),
            self.condition("PodScheduled", true, None, None),
        ]
    }

    fn closed_readiness_gate(&self) -> Option<&str> {
        let gates = self.pod["spec"]["readinessGates"].items().iter();
        gates
            .map(|gate| gate["conditionType"].text())
            .find(|gate| condition(self.pod, gate)["status"].text() != "True")
    }

    fn condition(
        &self,
        kind: &str,
        holds: bool,
        reason: Option<&str>,
        message: Option<&str>,
    ) -> Value {
        let status = if holds { "True" } else { "False" };
        let former = condition(self.pod, kind);
        let since = match former["lastTransitionTime"].as_str() {
            Some(time) if former["status"].text() == status => time.to_owned(),
            _ => self.time(),
        };
        let mut condition = value!({
            "type": kind,
            "status": status,
            "lastProbeTime": null,
            "lastTransitionTime": since,
        });
        if let Some(reason) = reason {
            condition = condition.with(&["reason"], reason);
        }
        if let Some(message) = message {
            condition = condition.with(&["message"], message);
        }
        condition
    }

    /// Conditions that others wrote, such as those of readiness gates, stay and come first.
    fn with_conditions(&self, status: Value, own: Vec<Value>) -> Value {
        let is_own = |kind: &Value| own.iter().any(|condition| condition["type"] == *kind);
        let formers = status["conditions"].items().iter();
        let others = formers.filter(|condition| !is_own(&condition["type"]));
        let all: Value = others.chain(&own).cloned().collect();
        status.with(&["conditions"], all)
    }

    fn time(&self) -> String {
        format!("{:.0}", self.now)
    }
}

/// The state of an init container that has done its part.
fn initialized(container: &Value) -> ContainerState {
    if is_sidecar(container) {
        ContainerState::Running { is_ready: true }
    } else {
        ContainerState::Terminated(Exit::with_code(0))
    }
}

/// The names of the containers that are not ready, if there are any.
fn unready(statuses: &[Value]) -> Option<String> {
    let names: Vec<&str> = statuses
        .iter()
        .filter(|status| status["ready"].as_bool() != Some(true))
        .map(|status| status["name"].text())
        .collect();
    (!names.is_empty()).then(|| names.join(" "))
}
