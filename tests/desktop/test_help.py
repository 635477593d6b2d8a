import re
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from unclump_desktop.manual import Manual, anchor_of, pages
from unclump_resources import MANUAL
from user import LEFT


def test_the_manual_opens_and_its_links_lead_to_their_headings(user):
    manual = user.menu("Help", "Manual").window.findChild(Manual)
    page, contents = manual.page, manual.contents
    QTest.mouseClick(contents.viewport(), LEFT, pos=contents.visualItemRect(contents.item(2)).center())
    assert page.toPlainText().startswith("The window")
    user.type(manual.search, "other programs' outlines")
    word = QTextCursor(page.textCursor())
    word.setPosition(word.selectionStart() + 3)
    QTest.mouseClick(page.viewport(), LEFT, pos=page.cursorRect(word).center())
    assert manual.path.name == "files.md" and page.cursorForPosition(QPoint(30, 6)).block().text() == "Templates"
    assert user.key("F1").window.findChildren(Manual) == [manual]


def test_every_page_is_listed_and_every_link_leads_somewhere():
    assert set(pages()) == {MANUAL / "README.md", *MANUAL.glob("docs/*.md")}
    for path in pages():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / name if name else path
            assert target.is_file(), f"{path.name} leads to {name}"
            if anchor:
                assert anchor in map(anchor_of, re.findall(r"^#+ (.*)", Path(target).read_text(), re.M)), anchor
