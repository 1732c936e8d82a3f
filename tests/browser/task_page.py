"""A task's panel on the board."""

from playwright.sync_api import expect

from tests.browser.lab_page import View


class TaskPanel(View):
    """`within` is Lab's page, or a widget."""

    def __init__(self, within):
        super().__init__(root := within.get_by_role("region", name="Task", exact=True))
        self.title = root.get_by_role("heading", level=2).first
        self.status = root.locator(".timon-header > .timon-badge")
        self.stages = root.get_by_role("list", name="Pipeline").get_by_role("listitem")
        self.standing = root.get_by_role("group", name="Where it stands")
        self.card = View(root.locator(".timon-task-top .timon-card"))
        self.thread = root.get_by_role("log", name="Thread")
        self.posts = self.thread.get_by_role("article")
        self.box = root.get_by_role("textbox", name="Comment", exact=True)
        self.review = root.get_by_label("Your review")
        self.missions = root.get_by_role("list", name="Missions").get_by_role("button")

    @classmethod
    def open(cls, ui, task):
        ui.command("timon:show-board", target={"project": task.project, "task": task.id})
        panel = cls(ui.page.locator("#timon-board"))
        expect(panel.title).to_have_text(task.title)
        return panel

    def stage(self, name, state):
        return self.root.get_by_role("listitem", name=f"{name}: {state}", exact=True)

    def file(self, path):
        return self.root.get_by_role("tabpanel", name="Changes").get_by_role("region", name=path, exact=True)

    def line(self, path, place):
        """The number of a line of the diff. `place` is such as `line 3`, `old line 3` or `cell 2, line 1`."""
        return View(self.file(path)).button(f"Comment on {place}")

    def attempt(self, number):
        return View(self.root.get_by_role("region", name=f"Attempt {number}", exact=True))

    def comment(self, text):
        self.box.fill(text)
        self.box.press("Enter")
        expect(self.box).to_have_value("")

    def comment_on_line(self, path, place, text):
        self.line(path, place).click()
        self.field(f"Your comment on {place}").fill(text)
        self.button("Add to the review").click()

    def request_changes(self, note=""):
        View(self.review).button("Request changes…").click()
        self.review.get_by_role("textbox").fill(note)
        self.button("Request changes").click()

    def retry(self, note):
        self.button("Retry with a note…").click()
        self.field("Note for the agent").fill(note)
        self.button("Retry").click()
