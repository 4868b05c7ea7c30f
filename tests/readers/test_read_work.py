"""What is kept of an agent's work, in each agent's log."""

import json

import pytest
from reading_kit import jsonl, read, read_path, write
from reading_samples import (
    GEMINI_HEADER,
    claude,
    codex,
    codex_event,
    codex_meta,
    gemini,
    text,
    tool_use,
)

from episodestore.readers.work.calls import LONGEST_CALL
from episodestore.readers.work.errors import LONGEST_EXCERPT
from episodestore.text.redaction import Redactor

COMMIT = "git commit -m \"$(cat <<'EOF'\nRetry on 429\n\nThe gateway sheds load at noon.\nEOF\n)\""
ERROR = "shop/pay.go:41:9: undefined: Refund"
NOISE = "".join(f"compiling part {number}\n" for number in range(300))
QUESTIONS = [{"question": "Which queue?", "options": [{"label": "SQS", "description": "Managed"}]}]


def result(tool, output, failed=False, **more):
    block = {"type": "tool_result", "tool_use_id": f"toolu_{tool}", "content": output}
    return claude("user", "r", [block | {"is_error": failed}], **more)


def in_claude_code(command, output, status):
    call = claude("assistant", "a", [tool_use("Bash", command=command)], "m")
    return [claude("user", "u", "Go"), call, result("Bash", output, bool(status))]


def codex_call(name, arguments, output):
    return [
        codex_meta(),
        codex_event("user", "Go"),
        codex(
            "response_item",
            type="function_call",
            name=name,
            call_id="c",
            arguments=json.dumps(arguments),
        ),
        codex("response_item", type="function_call_output", call_id="c", output=output),
    ]


def in_codex(command, output, status):
    header = f"Chunk ID: 1f\nWall time: 0.2 seconds\nProcess exited with code {status}\nOutput:\n"
    return codex_call("exec_command", {"cmd": command}, header + output)


def in_old_codex(command, output, status):
    wrapped = json.dumps({"output": output, "metadata": {"exit_code": status}})
    return codex_call("shell", {"command": ["bash", "-lc", command]}, wrapped)


def gemini_call(name, arguments, output):
    response = [{"functionResponse": {"id": "c", "response": {"output": output}}}]
    call = {"id": "c", "name": name, "args": arguments, "status": "success", "result": response}
    return [GEMINI_HEADER, gemini("user", "u", "Go"), gemini("gemini", "a", "", toolCalls=[call])]


def in_gemini(command, output, status):
    framed = f"Command: {command}\nDirectory: (root)\nOutput: {output}\n"
    framed += f"Error: (none)\nExit Code: {status}"
    return gemini_call("run_shell_command", {"command": command}, framed)


def openai_call(name, arguments, output):
    call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": output},
    ]


def in_openai(command, output, status):
    return openai_call(
        "run", {"command": command}, json.dumps({"stdout": output, "exit_code": status})
    )


def in_anthropic(command, output, status):
    return [line["message"] for line in in_claude_code(command, output, status)]


every_agent = pytest.mark.parametrize(
    "log", [in_claude_code, in_codex, in_old_codex, in_gemini, in_openai, in_anthropic]
)


def work_in(tmp_path, records, **options):
    """The one tool turn, without the tool's name."""
    _, (role, words) = read(tmp_path, jsonl(*records), **options).said
    assert role == "tool"
    return words.partition(" ")[2]


@every_agent
def test_a_command_is_kept_whole_and_its_output_is_not(tmp_path, log):
    assert work_in(tmp_path, log(COMMIT, "1 file changed", 0)) == COMMIT


@every_agent
def test_a_failure_keeps_its_telling_lines(tmp_path, log):
    kept = work_in(tmp_path, log("make", f"{NOISE}{ERROR}\n{NOISE.upper()}", 2))
    assert kept.startswith(f"make\nFailed: {ERROR}\n")
    assert kept.count("\n") < 10


@every_agent
def test_a_failure_is_found_behind_a_pipe(tmp_path, log):
    assert work_in(tmp_path, log("make | tail", ERROR, 0)) == f"make | tail\nFailed: {ERROR}"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat build.log | tail", ERROR),
        ("cd shop && git diff | head", ERROR),
        ("make", ERROR),
        ("pytest | tail", "test_error_page PASSED\n12 passed, 0 failed"),
        ("cc pay.c | tail", "pay.c:3:1: warning: unused variable"),
    ],
)
def test_talk_of_errors_is_no_failure(tmp_path, command, output):
    assert work_in(tmp_path, in_claude_code(command, output, 0)) == command


@pytest.mark.parametrize(
    "line",
    [
        "E   AssertionError: assert 3 == 4",
        "ModuleNotFoundError: No module named 'yaml'",
        "error[E0382]: borrow of moved value: `cart`",
        "src/cart.ts(12,5): error TS2322: Type 'string' is not assignable",
        "cart.py:12: error: Incompatible types",
        "[test] --- FAIL: TestRefund (0.02s)",
        "zsh: line 1: mise: command not found",
    ],
)
def test_each_toolchains_report_is_known(tmp_path, line):
    assert line in work_in(
        tmp_path, in_claude_code("check || true", f"{NOISE}{line}\n{NOISE.upper()}", 0)
    )


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"messages": rows}])
def test_a_failure_is_kept_in_a_whole_document_too(tmp_path, wrap):
    reading = read(tmp_path, wrap(in_openai("make", ERROR, 1)))
    assert reading.said[-1] == ("tool", f"run make\nFailed: {ERROR}")


@every_agent
def test_a_result_that_comes_in_a_later_reading_reaches_its_call(tmp_path, log):
    records = log("make", ERROR, 1)
    first = read_path(write(tmp_path, jsonl(*records[:-1])))
    later = read_path(write(tmp_path, jsonl(*records)), first.bookmark)
    assert later.messages[-1] == read_path(tmp_path / "dropped").messages[-1]
    assert ERROR in later.messages[-1].content


def test_a_call_and_its_failure_are_bounded(tmp_path):
    errors = "".join(f"error: {number} {'is wrong ' * 90}\n" for number in range(3000))
    kept = work_in(tmp_path, in_claude_code("echo " + "word " * 9000, errors, 1))
    assert LONGEST_CALL < len(kept) < LONGEST_CALL + LONGEST_EXCERPT + 20


def test_no_cut_leaves_part_of_a_secret(tmp_path):
    redact = Redactor([r"vault( \w+){3} sealed"]).redact
    body = "".join(f"{number:02}{'Qk9x7Zp2' * 8}\n" for number in range(40))
    key = f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----"
    command = "x " * (LONGEST_CALL // 2 - 12) + "vault apple pear quince sealed"
    kept = redact(
        work_in(tmp_path, in_claude_code(command, f"{NOISE}{key}", 1), hide_secrets=redact)
    )
    assert "apple" not in kept
    assert "Qk9x7Zp2" not in kept


@pytest.mark.parametrize(
    "records",
    [
        [
            claude("user", "u", "Go"),
            claude("assistant", "a", [tool_use("AskUserQuestion", questions=QUESTIONS)], "m"),
            result("AskUserQuestion", "", toolUseResult={"answers": {"Which queue?": "RabbitMQ"}}),
        ],
        [
            claude("user", "u", "Go"),
            claude("assistant", "a", [tool_use("AskUserQuestion", questions=QUESTIONS)], "m"),
            result(
                "AskUserQuestion", 'User has answered: "Which queue?"="RabbitMQ". You can now go'
            ),
        ],
        codex_call(
            "request_user_input",
            {"questions": QUESTIONS},
            '{"answers": {"q": {"answers": ["RabbitMQ"]}}}',
        ),
        gemini_call("ask_user", {"questions": QUESTIONS}, '{"answers": {"0": "RabbitMQ"}}'),
    ],
)
def test_a_question_is_the_assistants_and_its_answer_the_users(tmp_path, records):
    _, (_, call), *spoken = read(tmp_path, jsonl(*records)).said
    assert call.endswith("\n- SQS: Managed")
    assert spoken == [("assistant", "Which queue?"), ("user", "RabbitMQ")]


def test_in_a_list_of_messages_a_question_adds_no_turn(tmp_path):
    records = openai_call("ask_user", {"question": "Which queue?"}, "RabbitMQ")
    assert read(tmp_path, records).said[1:] == [
        ("tool", "ask_user\nAssistant: Which queue?\nUser: RabbitMQ")
    ]


@pytest.mark.parametrize(
    ("ending", "typed"),
    [
        ("To tell you how to proceed, the user said:\nArchive it.", ["Archive it."]),
        ("STOP and wait.", []),
    ],
)
def test_what_is_typed_on_refusing_is_the_users(tmp_path, ending, typed):
    refusal = f"The user doesn't want to proceed with this tool use. It was rejected. {ending}"
    before = claude("assistant", "a0", [text("Dropping.")], "m")
    after = claude("assistant", "a2", [text("Or not.")], "m")
    _, call, refused = in_claude_code("make drop", refusal, 1)
    assert read(tmp_path, jsonl(before, call, refused, after)).said == [
        ("assistant", "Dropping.\n\nOr not."),
        ("tool", "Bash make drop"),
        *(("user", words) for words in typed),
    ]


def test_what_is_typed_on_refusing_geminis_plan_is_the_users(tmp_path):
    output = "Plan rejected. User feedback: Keep Redis.\n\nThe plan is stored at: plan.md"
    assert read(tmp_path, jsonl(*gemini_call("exit_plan_mode", {}, output))).said[-1] == (
        "user",
        "Keep Redis.",
    )


def test_a_plan_is_kept_in_full(tmp_path):
    plan = "# Refunds\n\n" + "Move one more table.\n" * 1000 + "Last, drop the flag."
    file = {"file_path": "/home/ann/.gemini/tmp/shop/plans/refunds.md", "content": plan}
    for records in (
        [claude("assistant", "a", [tool_use("ExitPlanMode", plan=plan)], "m")],
        [
            codex_meta(),
            codex("event_msg", type="item_completed", item={"type": "Plan", "text": plan}),
        ],
        gemini_call("write_file", file, "Written"),
    ):
        assert read(tmp_path, jsonl(*records)).messages[-1].content.endswith(f"\n{plan}")


def test_a_list_of_steps_is_kept_once(tmp_path):
    calls = [
        claude(
            "assistant",
            state,
            [tool_use("TodoWrite", todos=[{"content": "Ship", "status": state}])],
            state,
        )
        for state in ("pending", "completed")
    ]
    assert read(tmp_path, jsonl(*calls)).said == [
        ("tool", "TodoWrite\n- Ship"),
        ("tool", "TodoWrite"),
    ]


def test_a_pull_request_made_by_a_tool_keeps_its_text(tmp_path):
    records = openai_call("create_pull_request", {"title": "Retry", "body": "It sheds load."}, "ok")
    assert work_in(tmp_path, records) == "Retry\nIt sheds load."


def test_aiders_last_edit_tells_of_the_commit_and_the_check(tmp_path):
    output = [
        *("Applied edit to cart.py", "Applied edit to pay.py", "Commit e8cb43f fix: Round refunds"),
        *("You can use /undo to revert and discard commit e8cb43f.", "## Running: flake8 pay.py"),
        *(
            "pay.py:3:1: F821 undefined name 'cents'",
            "Attempt to fix lint errors? (Y)es/(N)o [Yes]: y",
        ),
    ]
    history = "# aider chat started at 2025-03-14 09:00:00\n\n#### Go  \n"
    assert read(tmp_path, history + "".join(f"> {line}  \n" for line in output)).said[1:] == [
        ("tool", "edit cart.py"),
        (
            "tool",
            "edit pay.py\nCommit e8cb43f fix: Round refunds\nRunning: flake8 pay.py\n"
            "Failed: pay.py:3:1: F821 undefined name 'cents'",
        ),
    ]
