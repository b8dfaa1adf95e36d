//! `kerf build docs`: a page of Markdown for each test.

use crate::spec::{Operation, Test};

fn cell(text: Option<&str>) -> String {
    text.unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace('|', "\\|")
}

pub fn page(test: &Test) -> String {
    let spec = &test.spec;
    let paragraph = |text: &Option<String>| {
        text.as_ref()
            .map(|text| format!("\n{}\n", text.trim()))
            .unwrap_or_default()
    };
    let mut page = format!(
        "# Test: `{}`\n{}",
        test.name,
        paragraph(&spec.level.description)
    );
    if !spec.level.bindings.is_empty() {
        page += "\n## Bindings\n\n| Name | Value |\n|---|---|\n";
        for binding in &spec.level.bindings {
            page += &format!(
                "| `{}` | `{}` |\n",
                cell(binding.name.as_str()),
                cell(Some(&binding.value.to_value().to_string()))
            );
        }
    }
    page += &block("## Invariants", &spec.invariants);
    for (step, number) in spec.steps.iter().zip(1..) {
        let name = step
            .name
            .as_ref()
            .map(|name| format!(": `{name}`"))
            .unwrap_or_default();
        page += &format!(
            "\n## Step {number}{name}\n{}",
            paragraph(&step.level.description)
        );
        let blocks = &step.blocks;
        let titled = [
            ("Invariants", &blocks.invariants),
            ("Try", &blocks.operations),
            ("Catch", &blocks.catch),
            ("Finally", &blocks.finally),
            ("Cleanup", &blocks.cleanup),
        ];
        page.extend(titled.map(|(title, operations)| block(&format!("### {title}"), operations)));
    }
    page + &block("## Catch", &spec.catch)
}

fn block(heading: &str, operations: &[Operation]) -> String {
    let row = |(operation, number): (&Operation, usize)| {
        let file = operation
            .action
            .documents()
            .and_then(|documents| documents.node().as_str());
        format!(
            "| {number} | `{}` | {} | {} |\n",
            operation.action.name(),
            cell(file),
            cell(operation.description.as_deref())
        )
    };
    let rows: String = operations.iter().zip(1..).map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n{heading}\n\n| # | Operation | File | Description |\n|--:|---|---|---|\n{rows}")
    }
}
