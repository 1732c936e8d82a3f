import pytest

from tests.support.boards import Shop, commit, repository
from tests.support.puppets import turn_reached
from timon_lab.daemon.backends.demo.playground import LABEL


@pytest.fixture
def shop(lab, tmp_path):
    """Its coder is a puppet, which stands for an agent that does real work."""
    shop = Shop(lab, repository(tmp_path / "shop"))
    yield shop
    lab.missions.stop_all(project=shop.name)


def hire_demo(shop, role):
    settings = {"cwd": shop.folder, "backend": "demo", "project": shop.name, "role": role, "prompt": "Help."}
    return shop.lab.agents.create(f"{shop.name}.demo-{role}", **settings).name


def test_its_plan_goes_through_review_and_a_conflict_and_touches_only_its_folder(shop, lab):
    coder, start = hire_demo(shop, "coder"), shop.git("rev-parse", "HEAD")
    mission = lab.agent(hire_demo(shop, "orchestrator")).spawn("Plan something.")
    [card] = mission.requests(timeout=50)
    assert {each.assignee for each in card.plan.tasks} == {coder}
    ids = lab.requests.answer(card.id, "accept", tasks=card.plan.tasks[:2]).plan.task_ids
    threads = [shop.thread(shop.rest(lab.tasks.get(each))) for each in ids]

    assert [each.verdict for each in threads[0].steps[:2]] == ["changes_requested", "pass"]
    assert any("I kept both sides" in each.text for thread in threads for each in thread.comments)
    assert shop.git("diff", "--name-only", start) == "timon-demo/compass.md"
    merged = (shop.folder / "timon-demo/compass.md").read_text()
    assert (merged.count(LABEL), "north" in merged, "south" in merged, "<<<" in merged) == (
        1,
        True,
        True,
        False,
    )
    assert "2 done" in turn_reached(lab, mission, 2).text


def test_it_merges_by_itself_is_picked_documents_and_answers_a_mention(shop, lab):
    coder, _ = hire_demo(shop, "coder"), hire_demo(shop, "librarian")
    commit(shop.folder, {"timon-demo/log.md": "A log.\n"})
    alone = lab.tasks.add("Run and write", project=shop.name, assignee=coder, flow="code-self")
    tried = lab.tasks.add("Add to timon-demo/log.md", project=shop.name, assignee=coder, attempts=[coder] * 2)

    assert shop.rest(alone).merge_sha and (shop.folder / f"timon-demo/{alone.id}.md").is_file()
    assert [each.picked for each in shop.thread(shop.rest(tried)).steps[:2]] == [True, False]
    assert (shop.folder / "timon-demo/CHANGES.md").read_text().endswith(f"- {tried.title}\n")
    lab.tasks.comment(alone.id, f"@{coder} please write and run it")
    shop.reach(alone, lambda task: task.comments == 2)
    assert shop.thread(alone).comments[-1].text.endswith("this task is done.")


def test_it_approves_no_real_work_and_follows_no_link_out_of_its_folder(shop, lab):
    coder, _ = hire_demo(shop, "coder"), hire_demo(shop, "reviewer")
    (shop.folder / "timon-demo").mkdir()
    (shop.folder / "timon-demo/link.md").symlink_to("../README.md")
    shop.git("add", "timon-demo")
    start = commit(shop.folder, {"app.py": "pass\n"})
    real = shop.add(options={"assignee": shop.coder})
    linked = lab.tasks.add("Edit timon-demo/link.md", project=shop.name, assignee=coder)

    assert "I judge only changes" in shop.rest(real, "blocked").blocked_reason
    assert "leads out of" in shop.rest(linked, "blocked").blocked_reason
    assert shop.git("rev-parse", "HEAD") == start
