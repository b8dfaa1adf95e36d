//! Where an operation can have expressions, apart from its documents.

use crate::check::Role;
use crate::spec::Text;
use crate::spec::model::*;
use crate::yaml::Node;

#[derive(Default)]
pub struct Parts<'a> {
    pub bindings: Vec<&'a Binding>,
    pub nodes: Vec<(&'a Node, Role)>,
    /// The text that goes to a program as it is.
    pub shell_texts: Vec<&'a Text>,
}

impl<'a> Parts<'a> {
    fn env(&mut self, variables: &'a [Binding]) -> &mut Self {
        self.bindings.extend(variables);
        self
    }

    fn process(
        &mut self,
        process: &'a Process,
        texts: impl IntoIterator<Item = &'a Text>,
    ) -> &mut Self {
        self.shell_texts.extend(texts);
        self.env(&process.env).trees(&process.check)
    }

    fn values(&mut self, nodes: impl IntoIterator<Item = &'a Node>) -> &mut Self {
        self.nodes
            .extend(nodes.into_iter().map(|node| (node, Role::Template)));
        self
    }

    fn trees(&mut self, nodes: impl IntoIterator<Item = &'a Node>) -> &mut Self {
        self.nodes
            .extend(nodes.into_iter().map(|node| (node, Role::Tree)));
        self
    }

    fn expect(&mut self, all: &'a [Expectation]) -> &mut Self {
        self.trees(
            all.iter()
                .flat_map(|expectation| expectation.matching.iter().chain([&expectation.check])),
        )
    }

    fn kind(&mut self, kind: &'a ObjectType) -> &mut Self {
        self.values([&kind.api_version, &kind.kind])
    }

    fn selection(&mut self, selection: &'a Selection) -> &mut Self {
        self.values(&selection.namespace)
            .values(&selection.name)
            .values(&selection.selector)
    }

    fn container(&mut self, container: &'a Container) -> &mut Self {
        self.selection(&container.pods).values(&container.name)
    }
}

pub fn of(action: &Action) -> Parts<'_> {
    let mut found = Parts::default();
    let common = action.common();
    found.bindings.extend(&common.bindings);
    for output in &common.outputs {
        found.bindings.push(&output.binding);
        found.trees(&output.matching);
    }
    match action {
        Action::Apply(apply) => found.expect(&apply.options.expect),
        Action::Create(write) | Action::Update(write) => found.expect(&write.options.expect),
        Action::Patch(patch) => found
            .expect(&patch.options.expect)
            .values(&patch.subresource)
            .values(&patch.operations),
        Action::Delete(delete) => match &delete.target {
            DeleteTarget::Reference(it) => found
                .kind(&it.object_type)
                .values(&it.namespace)
                .values(&it.name)
                .values(&it.labels),
            DeleteTarget::File(_) => &mut found,
        }
        .expect(&delete.expect),
        Action::Assert(assert) => found.values(&assert.count).trees(&assert.fail_when),
        Action::Wait(wait) => match &wait.goal.what {
            WaitGoal::Condition(condition) => {
                found.values([&condition.name]).values(&condition.value)
            }
            WaitGoal::JsonPath(field) => found.values([&field.path]).values(&field.value),
            WaitGoal::Creation | WaitGoal::Deletion => &mut found,
        }
        .kind(&wait.object_type)
        .selection(&wait.selection)
        .values(&wait.format),
        Action::Get(get) => found
            .kind(&get.object_type)
            .selection(&get.selection)
            .values(&get.format),
        Action::Describe(describe) => found
            .kind(&describe.object_type)
            .selection(&describe.selection),
        Action::Events(events) => found.selection(&events.selection).values(&events.format),
        Action::PodLogs(logs) => found.selection(&logs.selection).values(&logs.container),
        Action::Proxy(it) => found.kind(&it.object_type).values(
            [&it.namespace, &it.name, &it.port, &it.path]
                .into_iter()
                .flatten(),
        ),
        Action::Transition(it) => found
            .values([&it.through])
            .values(&it.never)
            .values(&it.state),
        Action::Never(hold) | Action::Always(hold) => found.trees(&hold.until),
        Action::Sequence(sequence) => {
            found.trees(sequence.events.iter().map(|event| event.change.tree()))
        }
        Action::Leftovers(leftovers) => found.trees(&leftovers.allow),
        Action::Cel(cel) => {
            for object in &cel.objects {
                found
                    .kind(&object.object_type)
                    .values(&object.namespace)
                    .values([&object.name]);
            }
            &mut found
        }
        Action::Logs(logs) => {
            let (LogPattern::Contains(wanted) | LogPattern::Matches(wanted)) = &logs.wanted;
            found.container(&logs.container).values([wanted])
        }
        Action::Exec(exec) => found
            .container(&exec.container)
            .values([&exec.command])
            .trees(&exec.check),
        Action::Http(it) => {
            let (HttpTarget::Service(name) | HttpTarget::Pod(name) | HttpTarget::Selector(name)) =
                &it.target;
            let fields = [
                &it.namespace,
                &it.port,
                &it.path,
                &it.method,
                &it.headers,
                &it.body,
            ];
            found
                .values([name])
                .values(fields.into_iter().flatten())
                .trees(&it.check)
        }
        Action::Operator(operator) => found.env(&operator.env).values(operator.nodes()),
        Action::Stop(stop) => found.values([&stop.operator]),
        Action::Start(start) => found.values([&start.operator]),
        Action::Simulate(it) => found
            .selection(&it.pods)
            .values([&it.becomes])
            .values(&it.exit_code),
        Action::Script(script) => found.process(&script.process, &script.content),
        Action::Command(command) => found.process(&command.process, &command.args),
        Action::Error(_) | Action::Sleep(_) | Action::Together(_) => &mut found,
    };
    found
}
