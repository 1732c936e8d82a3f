import pytest

from tests.support.errors import refused
from timon_lab.daemon.agents.credentials import refuse_credentials, without_secrets

# Put together here, so that no scanner takes this file for a leak.
BODY = "Zq8Lm3Vt" * 5
BEGIN, END = (f"-----{edge} OPENSSH PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        (f"sk-ant-api03-{BODY}", "Anthropic"),
        (f"sk-{BODY}", "OpenAI"),
        (f"sk-proj-{BODY}_{BODY}", "OpenAI"),
        (f"ghp_{BODY[:36]}", "GitHub"),
        (f"github_pat_11{BODY}", "GitHub"),
        (f"AKIA{BODY[:16].upper()}", "AWS"),
        (f"aws_secret_access_key = {BODY}", "AWS"),
        ("xoxb-" + f"1234567890-{BODY}", "Slack"),
        (f"{BEGIN}\r\n{BODY}\r\n{END}", "private key"),
        (f"{BEGIN}\n> {BODY}\n> {END}", "private key"),
        (rf"{BEGIN}\n{BODY}\n{END}", "private key"),
    ],
    ids=lambda value: value[:12],
)
def test_a_key_is_refused_by_its_kind_and_line_and_can_be_masked(key, kind):
    text = f'One\nKEY="{key}" ends here'
    with refused("invalid", f"a.md holds .*{kind}.* line 2.*vault") as caught:
        refuse_credentials("a.md", text)
    assert BODY[:8].lower() not in caught.value.message.lower()
    assert without_secrets(text) == 'One\nKEY="***" ends here'


@pytest.mark.parametrize(
    "text",
    [
        "Set it to sk-ant-... first",
        "sk-ant-api03-" + "x" * 40,
        "sk-ant-your-key-goes-right-here",
        "ghp_" + "X" * 36,
        "sk-learn-is-not-what-the-package-is-called",
        f"a task-{BODY}",
        "xoxb-your-bot-token",
        f"A key starts with {BEGIN} and is never pasted here.",
        f"{BEGIN}\n...\n{END}",
    ],
    ids=lambda value: value[:20],
)
def test_a_placeholder_is_no_credential(text):
    refuse_credentials("a.md", text)
    assert without_secrets(text) == text


@pytest.mark.parametrize(
    "body",
    [
        f"\n{BODY}\n{BODY}\nZq8=",
        f"\r\n> {BODY}\r\n> {BODY}",
        rf"\n{BODY}\n{BODY}",
        f"\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{BODY}",
        "\nMIIEvQ...",
        f"\n{BODY} \\\n{BODY}",
        f"\nMIIE\n{BODY}\n...\n{BODY}",
    ],
    ids=["lines", "quoted", "escaped", "headers", "cut", "continued", "gaps"],
)
def test_a_private_key_with_no_end_is_masked_without_the_text_after_it(body):
    rest = "\nNever push to main.\n\nAlways run the tests.\n"
    assert without_secrets(f"Like this:\n{BEGIN}{body}{rest}") == f"Like this:\n***{rest}"


def test_every_way_of_saving_a_prompt_refuses_a_key(lab, agent, unique):
    text = f"Use sk-ant-api03-{BODY}"
    for save in (
        lambda: lab.agents.create(unique("keyed"), cwd=".", prompt=text),
        lambda: lab.agents.update(agent.name, prompt=text, model="changed"),
        lambda: lab.agents.update(agent.name, description=text),
        lambda: lab.agents.docs.put(agent.name, "SOUL.md", text),
        lambda: lab.roles.put(unique("keyed"), prompt=text),
    ):
        with refused("invalid", "vault"):
            save()
    assert (agent.info().model, len(lab.agents.docs.versions.list(agent.name))) == (None, 1)
