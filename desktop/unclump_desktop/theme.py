"""Light and dark colours, and icons that follow them."""

import qtawesome
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

from unclump_desktop.state.preferences import preferences

_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    "window": ("#f4f5f7", "#26292e"),
    "base": ("#ffffff", "#1c1e22"),
    "stripe": ("#f6f8fa", "#22252a"),
    "button": ("#ffffff", "#363a41"),
    "text": ("#1c2128", "#e6e8eb"),
    "muted": ("#5b6470", "#a3abb6"),
    "faint": ("#a4abb4", "#686f79"),
    "line": ("#cfd4db", "#444952"),
    "stage": ("#dde0e5", "#131417"),
    "accent": ("#1667d9", "#62a4ff"),
    "primary": ("#1667d9", "#2f6fd0"),
    "tint": ("#dfebfc", "#263c5c"),
    "good": ("#17783a", "#5bd288"),
    "doubt": ("#9a6200", "#edb545"),
    "bad": ("#c62828", "#ff8579"),
    "alarm": ("#fff0d1", "#54401a"),
}
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.ToolTipBase),
    "stripe": (_Role.AlternateBase,),
    "button": (_Role.Button,),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "line": (_Role.Mid,),
    "stage": (_Role.Dark,),
    "primary": (_Role.Highlight, _Role.Accent),
}
_STYLE = """
QLabel[look="muted"] {{ color: {muted}; }}
QLabel[look="heading"] {{ color: {muted}; font-weight: 600; padding-top: 8px; }}
QLabel[look="figure"] {{ font-size: 22px; font-weight: 600; }}
QLabel[look="title"] {{ font-size: 34px; font-weight: 600; }}
QFrame[look="advice"] {{ background: {tint}; }}
QFrame[look="alarm"] {{ background: {alarm}; }}
QFrame[look="note"] {{ background: {base}; border-bottom: 1px solid {line}; }}
QFrame[look="drop"] {{ background: {base}; border: 2px dashed {line}; border-radius: 12px; }}
QPushButton, QToolButton[look="card"] {{
    background: {button}; border: 1px solid {line}; border-radius: 5px; padding: 5px 10px; }}
QToolButton[look="card"] {{ border-radius: 10px; padding: 10px; }}
QPushButton:hover, QPushButton:focus, QToolButton[look="card"]:hover {{ border-color: {accent}; }}
QPushButton:pressed, QPushButton:checked {{ background: {tint}; border-color: {accent}; }}
QPushButton[look="primary"] {{ background: {primary}; border-color: {primary}; color: white; font-weight: 600; }}
QPushButton:disabled {{ background: transparent; border-color: {line}; color: {faint}; }}
QPushButton[look="link"] {{ background: transparent; border: none; color: {accent}; text-align: left; padding: 3px; }}
QToolBar {{ border: none; spacing: 2px; padding: 3px; }}
QToolBar QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px; }}
QToolBar QToolButton:hover {{ border-color: {line}; }}
QToolBar QToolButton:checked {{ background: {tint}; border-color: {accent}; }}
QCheckBox::indicator:unchecked {{ background: {base}; border: 1px solid {faint}; width: 12px; height: 12px; }}
QToolButton::menu-indicator {{ image: none; }}
QTabBar::tab {{ color: {muted}; font-weight: 600; padding: 9px 12px; border-bottom: 2px solid {line}; }}
QTabBar::tab:selected {{ color: {accent}; border-color: {accent}; }}
QHeaderView::section {{ background: {window}; color: {muted}; border: none; padding: 3px 7px; }}
QTableView::item {{ padding: 0 4px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QTabWidget::pane, QStatusBar::item {{ border: none; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QSplitter::handle {{ background: {line}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {primary}; border-radius: 3px; }}
"""
_GLYPH, _DARK = "glyph", "dark"


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name][bool(_application().property(_DARK))])


def icon(name: str, ink: str = "text") -> QIcon:
    own = colour(ink) if ink in _COLOURS else QColor(ink)
    return qtawesome.icon(name, color=own, color_disabled=colour("faint"))


def decorate(target: QAction | QAbstractButton, name: str, ink: str = "text") -> None:
    """Give it an icon that changes with the theme."""
    target.setProperty(_GLYPH, f"{name} {ink}")
    target.setIcon(icon(name, ink))


def apply_theme(window: QObject) -> None:
    """The user's choice, or else the system's."""
    application, choice = _application(), preferences().theme
    dark = choice == "dark" or (choice == "system" and application.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    if application.property(_DARK) is None:
        application.setStyle("Fusion")
    elif application.property(_DARK) == dark:
        return
    application.setProperty(_DARK, dark)
    palette = QPalette(colour("button"), colour("window"))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, colour(name))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    application.setPalette(palette)
    application.setStyleSheet(_STYLE.format(**{name: pair[dark] for name, pair in _COLOURS.items()}))
    targets: list[QAction | QAbstractButton] = [*window.findChildren(QAction), *window.findChildren(QAbstractButton)]
    for target in targets:
        if glyph := target.property(_GLYPH):
            target.setIcon(icon(*glyph.split()))


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application
