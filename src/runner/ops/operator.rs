//! `operator`, `stop` and `start`.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use nix::sys::signal::Signal;

use super::op::OperationRun;
use super::{Checked, script};
use crate::check::render_texts;
use crate::cluster::Margins;
use crate::operator::{Account, Deployed, Operator, Process, ProcessPlan, Readiness, WebhookPlan};
use crate::ownership::Fixture;
use crate::process::Launch;
use crate::scope::{Budget, Limit, Scope};
use crate::source::Diagnostic;
use crate::spec::{
    DeclareOperator, OperatorPods, OperatorWebhooks, ReadySign, StartOperator, StopOperator,
    StopSignal, TimeoutKind,
};
use crate::value::Value;
use crate::yaml::Node;

impl Fixture for Operator {
    fn stop(&self, limit: Limit) -> BoxFuture<'_, Result<(), Diagnostic>> {
        self.retire(limit).boxed()
    }
}

pub async fn declare(op: &mut OperationRun<'_>, declared: &DeclareOperator) -> Checked {
    let name = op.scope.text(&declared.name)?;
    if name.is_empty() {
        return Err(Diagnostic::error("the operator's name is empty").at(&declared.name.span));
    }
    if op.attempt.operators.find(&name).is_ok() {
        return Err(
            Diagnostic::error(format!("an operator is declared as `{name}` already"))
                .at(&declared.name.span)
                .help("give this one another name, or use `start` to run that one again"),
        );
    }
    let budget = op.begin_asking(&name, TimeoutKind::Assert);
    let operator = match &declared.pods {
        Some(pods) => Operator::Deployed(deployed(op, name, declared, pods)?),
        None => Operator::Process(process(op, name, declared, budget).await?),
    };
    // It is noted first, so that even one which never becomes ready is ended and explained.
    op.attempt.operators.add(operator.clone());
    op.attempt
        .inventory()
        .add_fixture(op.position.step, Box::new(operator.clone()));
    operator.start(budget).await
}

pub async fn stop(op: &mut OperationRun<'_>, stop: &StopOperator) -> Checked {
    let operator = find(op, &stop.operator)?;
    let signal = match stop.signal {
        None | Some(StopSignal::Kill) => Signal::SIGKILL,
        Some(StopSignal::Term) => Signal::SIGTERM,
        Some(StopSignal::Interrupt) => Signal::SIGINT,
    };
    let budget = op.begin_asking(operator.name(), TimeoutKind::Assert);
    operator.stop(signal, budget).await
}

pub async fn start(op: &mut OperationRun<'_>, start: &StartOperator) -> Checked {
    let operator = find(op, &start.operator)?;
    let budget = op.begin_asking(operator.name(), TimeoutKind::Assert);
    operator.start(budget).await
}

fn find(op: &OperationRun<'_>, name: &Node) -> Result<Operator, Diagnostic> {
    let found = op.attempt.operators.find(&op.scope.text(name)?);
    found.map_err(|unknown| unknown.at(&name.span))
}

fn deployed(
    op: &OperationRun<'_>,
    name: String,
    declared: &DeclareOperator,
    pods: &OperatorPods,
) -> Result<Arc<Deployed>, Diagnostic> {
    let scope = &op.scope;
    let namespace = scope.optional(pods.namespace.as_ref())?;
    let namespace = namespace.as_deref().unwrap_or(&scope.namespace);
    let ready_line = scope.optional(declared.ready.as_ref().map(|ready| ready.sign.node()))?;
    let selector = scope.text(&pods.selector)?;
    let cluster = op.cluster()?;
    Ok(Deployed::new(
        name, &cluster, namespace, selector, ready_line,
    ))
}

async fn process(
    op: &OperationRun<'_>,
    name: String,
    declared: &DeclareOperator,
    budget: Budget,
) -> Result<Arc<Process>, Diagnostic> {
    let scope = &op.scope;
    let cluster = op.cluster()?;
    let launch = launch(op, declared)?;
    let account = account(scope, declared.service_account.as_ref())?;
    let webhooks = declared.webhooks.as_ref();
    let webhooks = webhooks
        .map(|webhooks| webhook_plan(scope, webhooks, &launch))
        .transpose()?;
    let options = op.attempt.options();
    let usage = options.usages.of(&name);
    if let Some(account) = &account
        && options.reads_grants
    {
        let reading = usage.read_grants(account, &cluster, budget.deadline.allowing_one_read());
        if let Err(error) = reading.await {
            let message = format!("--rights cannot say what {name} was granted: {error}");
            op.attempt.notice(&Diagnostic::warning(message));
        }
    }
    let scratch = op.attempt.run.journal.scratch().map_err(|error| {
        Diagnostic::error(format!(
            "cannot write a kubeconfig for the operator: {error}"
        ))
        .help("check TMPDIR")
    })?;
    let plan = ProcessPlan {
        name,
        launch,
        cluster,
        account,
        namespace: scope.namespace.to_string(),
        readiness: readiness(scope, declared)?,
        webhooks,
        scratch,
        masker: op.attempt.masker().clone(),
        usage,
        span: op.operation.span.clone(),
    };
    Process::prepare(plan, budget).await
}

fn launch(op: &OperationRun<'_>, declared: &DeclareOperator) -> Result<Launch, Diagnostic> {
    let scope = &op.scope;
    let mut words = Vec::new();
    if let Some(command) = &declared.command {
        words = render_texts(command, scope.language, &scope.bindings)?;
    }
    let mut words = words.into_iter().map(|(word, _)| word);
    let program = words.next().filter(|program| !program.is_empty());
    let program = program
        .ok_or_else(|| Diagnostic::error("`command` is empty").help("name a program to run"))?;
    let work_dir = scope.optional(declared.work_dir.as_ref())?;
    Ok(Launch {
        program,
        args: words.collect(),
        env: script::without_kubeconfig(op, script::variables(op, &declared.env)?),
        dir: scope.path(&work_dir.unwrap_or_default()),
    })
}

fn account(scope: &Scope, written: Option<&Node>) -> Result<Option<Account>, Diagnostic> {
    let Some((text, written)) = scope.optional(written)?.zip(written) else {
        return Ok(None);
    };
    let (namespace, name) = text.split_once('/').unwrap_or((&scope.namespace, &text));
    if namespace.is_empty() || name.is_empty() || name.contains(['/', ':']) {
        return Err(
            Diagnostic::error(format!("`{text}` does not name a ServiceAccount"))
                .at(&written.span)
                .help("write NAMESPACE/NAME"),
        );
    }
    Ok(Some(Account {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        span: written.span.clone(),
    }))
}

fn readiness(scope: &Scope, declared: &DeclareOperator) -> Result<Readiness, Diagnostic> {
    match declared.ready.as_ref().map(|ready| &ready.sign) {
        None => Ok(Readiness::Watch),
        Some(ReadySign::Logs(text)) => Ok(Readiness::Logs(scope.text(text)?)),
        Some(ReadySign::Http(written)) => {
            let url = scope.text(written)?;
            if !url::Url::parse(&url).is_ok_and(|url| url.scheme() == "http") {
                return Err(
                    Diagnostic::error(format!("`{url}` is not a URL of plain HTTP"))
                        .at(&written.span)
                        .help("write one such as http://127.0.0.1:8081/readyz"),
                );
            }
            Ok(Readiness::Http(url))
        }
    }
}

fn webhook_plan(
    scope: &Scope,
    webhooks: &OperatorWebhooks,
    launch: &Launch,
) -> Result<WebhookPlan, Diagnostic> {
    let port = match scope.value(&webhooks.port)? {
        Value::Text(text) => text.parse().ok(),
        number => number
            .as_i64()
            .and_then(|number| u16::try_from(number).ok()),
    };
    let port = port.filter(|port| *port > 0).ok_or_else(|| {
        Diagnostic::error("this is not a port")
            .at(&webhooks.port.span)
            .help("write a number from 1 to 65535")
    })?;
    Ok(WebhookPlan {
        port,
        cert_dir: launch.dir.join(scope.text(&webhooks.cert_dir)?),
        service: scope.optional(webhooks.service.as_ref())?,
        span: webhooks.span.clone(),
    })
}
