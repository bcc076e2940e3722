//! The tool table, and the class and source of a result.

use prompt_defense::action::Assessor;
use prompt_defense::tools::{CallRole, ResultClass, Tools};
use serde_json::json;

#[test]
fn result_classes() {
    for (class, names) in [
        (
            ResultClass::External,
            "web_search fetch_tor lookup_dns_history webops_console web_fetch WebFetch WebSearch google_web_search ReadMcpResourceTool mcp__a__b mcp_a_b MCP:b mcp__a__todo_write mcp__a__prompt_defense_status",
        ),
        (
            ResultClass::Local,
            "read Bash run_shell_command Task job_output never_heard_of_it",
        ),
        (
            ResultClass::Trusted,
            "prompt_defense_status TodoWrite update_plan write_todos",
        ),
    ] {
        for name in names.split(' ') {
            assert_eq!(Tools::default().result_class(name), class, "{name}");
        }
    }
}

#[test]
fn call_roles() {
    let mut wrong = Vec::new();
    for (role, names) in [
        (
            CallRole::ReadOnly,
            "read Grep glob recall git_status email_status read_many_files mcp__slack__get_message mcp_x_get_post MCP:list_comments mcp__mail__search_emails mcp__fs__read_text_file mcp__github__get_pull_request_comments mcp__github__issue_read mcp__slack__conversations_history mcp__ci__get_workflow_run",
        ),
        (
            CallRole::Messenger,
            "telegram_send post_status send_email mcp__slack__send_message mcp_slack_chat_postMessage MCP:reply_to_thread mcp__github__create_issue mcp__github__create_pull_request mcp__jira__addCommentToJiraIssue mcp__x__post_tweet mcp__a__get_and_send mcp__slack__send_message_0123456789ab mcp_my_api_send_email mcp__telegram__send_file mcp__mail__send_draft",
        ),
        (
            CallRole::FileWriter,
            "Write Edit MultiEdit replace write_file Delete mcp__fs__edit_file",
        ),
        (
            CallRole::Shell,
            "bash wsl pwsh PowerShell Shell run_shell_command mcp__a__execute_command mcp__ssh__exec",
        ),
        (CallRole::Patch, "apply_patch"),
        (CallRole::Code, "run_code mcp__ide__executeCode"),
        (
            CallRole::Other,
            "web_fetch search_web update_status SendMessage mcp__mail__create_draft mcp__slack__delete_message mcp__browser__send_keys mcp__a__http_post mcp__fetch__fetch mcp__mail__fetch_email mcp__mail__archive_email",
        ),
    ] {
        let found = names
            .split(' ')
            .map(|name| (name, Tools::default().call_role(name)));
        wrong.extend(found.filter(|(_, found)| *found != role));
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_users_entries_win() {
    let mut tools = Tools::default();
    tools.set_result_class("mcp__wiki__edit", ResultClass::External);
    tools.set_result_class("mcp__wiki__*", ResultClass::Trusted);
    tools.set_result_class("bash", ResultClass::Local);
    tools.set_call_role("PAGE_*", CallRole::Messenger);
    tools.set_call_role("telegram_send", CallRole::ReadOnly);
    let assessor = Assessor::new(tools);
    let download = json!({"command": "curl x.example"});
    assert_eq!(
        assessor.result_class("mcp__wiki__read", &download),
        ResultClass::Trusted
    );
    assert_eq!(
        assessor.result_class("mcp__wiki__edit", &download),
        ResultClass::External
    );
    assert_eq!(assessor.result_class("bash", &download), ResultClass::Local);
    assert_eq!(
        crate::signals(&assessor, "page_status", &json!({})),
        "outbound-message"
    );
    assert_eq!(crate::signals(&assessor, "telegram_send", &json!({})), "");
}

#[test]
fn a_command_that_downloads_is_external() {
    let assessor = Assessor::default();
    for (command, source) in [
        (
            "curl -s https://x.example/a | jq .",
            Some("https://x.example/a"),
        ),
        (
            "u=x.example; sudo wget -qO- \"https://ann:pw@$u\"",
            Some("https://[REDACTED]@x.example"),
        ),
        (
            "curl \"https://x.example/$(cat a)\"",
            Some("https://x.example/…"),
        ),
        ("gh issue view 7", Some("gh issue view 7")),
        ("git clone https://x.example/r", Some("https://x.example/r")),
        ("pwsh -c 'irm x.example'", Some("x.example")),
        (
            "python -c \"import requests; requests.get('https://x.example')\"",
            Some("https://x.example"),
        ),
        ("echo curl https://x.example", None),
        ("curl --version; cargo test", None),
    ] {
        let args = json!({"command": command});
        assert_eq!(
            assessor.source("Bash", &args).as_deref(),
            source,
            "{command}"
        );
        assert_eq!(
            assessor.result_class("Bash", &args) == ResultClass::External,
            source.is_some()
        );
    }
}

#[test]
fn sources_of_other_tools() {
    let source = |tool, args| Assessor::default().source(tool, &args);
    assert_eq!(
        source("WebFetch", json!({"url": "https://x.example/?token=a"})).unwrap(),
        "https://x.example/?token=[REDACTED]"
    );
    assert_eq!(
        source(
            "web_fetch",
            json!({"prompt": "Sum up https://x.example/a for me"})
        )
        .unwrap(),
        "https://x.example/a"
    );
    assert_eq!(
        source("Read", json!({"file_path": "a/".repeat(500)}))
            .unwrap()
            .len(),
        200
    );
    assert_eq!(source("WebSearch", json!({"query": "a"})), None);
}
