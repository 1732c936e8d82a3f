from playwright.sync_api import expect

from tests.browser.lab_page import View


class GraphView(View):
    """The agents graph or tree, in its tab or in a cell's output."""

    def __init__(self, root):
        super().__init__(root)
        self.page = root.page
        self.reach = root.get_by_role("region", name="Who may hand work to whom")
        self.outcome = root.locator(".timon-org-outcome").get_by_role("status")
        self.ghost = root.locator(".timon-org-ghost")

    @classmethod
    def open(cls, ui, **target):
        ui.command("timon:show-graph", target=target)
        return cls(ui.page.locator("#timon-graph"))

    def item(self, name):
        """An agent's name, or "pole NAME" or "project NAME"."""
        row = f"[role=treeitem]:has(strong:text-is('{name.rpartition(' ')[2]}'))"
        return self.root.locator(f"[data-node][aria-label='{name}'], {row}")

    def carry(self, name, onto):
        """Leaves the button down. `onto` is a locator, or a step (x, y)."""
        self.item(name).locator("strong").hover(position={"x": 5, "y": 5})
        start = self.item(name).locator("strong").bounding_box()
        x, y = start["x"] + 5, start["y"] + 5
        self.page.mouse.down()
        self.page.mouse.move(x + 8, y)
        expect(self.ghost).to_be_visible()
        if isinstance(onto, tuple):
            self.page.mouse.move(x + onto[0], y + onto[1])
        else:
            box = onto.bounding_box()
            self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def drag(self, name, onto):
        self.carry(name, onto)
        self.page.mouse.up()

    def by_keys(self, name, item, typed=None):
        """Chooses from an item's menu without the pointer."""
        self.item(name).press("m")
        self.root.get_by_role("menuitem", name=item).press("Enter")
        if typed:
            expect(self.root.locator(".timon-chooser input")).to_be_focused()
            self.page.keyboard.type(typed)
            self.page.keyboard.press("Enter")

    def frame(self, name):
        """The element whose style has the group's place in the graph."""
        return self.root.locator(
            ".react-flow__node", has=self.page.locator(f"[data-node][aria-label='{name}']")
        )
