from playwright.sync_api import expect

from tests.browser.lab_page import View


class BoardView(View):
    """The board, in its tab or in a cell's output."""

    def __init__(self, within):
        super().__init__(within.locator(".timon-board-frame"))
        self.cards = self.root.locator("[data-task]")
        self.drawer = View(self.root.locator(".timon-board-drawer"))
        self.said = self.root.locator(".timon-board-say")

    def column(self, status):
        return self.root.locator(f'[data-column="{status}"]')

    def card(self, title, status=None):
        return (self.column(status) if status else self.root).get_by_role("article", name=title, exact=True)

    def expect(self, status, *titles):
        """The column holds just these, and the daemon has agreed."""
        expect(self.column(status).locator('[aria-busy="false"] > h4')).to_have_text(list(titles))

    def carry(self, title, status):
        """Leaves the button pressed."""
        mouse = self.root.page.mouse
        self.card(title).hover(position={"x": 20, "y": 12})
        mouse.down()
        box = self.column(status).bounding_box()
        mouse.move(box["x"] + box["width"] / 2, box["y"] + 150, steps=3)
        expect(self.column(status)).to_have_attribute("data-over", "true")

    def drag(self, title, status):
        self.carry(title, status)
        self.root.page.mouse.up()
