import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QPushButton

from gui.data_panel.import_panel import ImportPanel
from gui.job_bridge import JobBridge

CLEAN = "id,arm,drinks\n1,a,3\n2,b,0\n3,a,5\n4,b,1\n"


class Driver:
    def __init__(self, qtbot, folder):
        self.qtbot, self.folder, self.bridge = qtbot, folder, JobBridge()
        self.panel = ImportPanel(self.bridge)
        qtbot.addWidget(self.panel)
        self.panel.resize(1100, 640)
        self.panel.show()

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.bridge.busy, timeout=20_000)
        self.qtbot.wait(1)

    def open(self, content):
        path = self.folder / "trial.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.panel.open_file(path)
        self.settle()

    def press(self, text):
        (button,) = [b for b in self.panel.findChildren(QPushButton) if b.text() == text and b.isVisible()]
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def choose(self, box, text):
        self.qtbot.keyClicks(box, text)
        self.settle()

    def accept(self):
        with self.qtbot.waitSignal(self.panel.accepted) as signal:
            self.press("Use these data")
        return signal.args[0]


@pytest.fixture
def driver(qtbot, tmp_path):
    driver = Driver(qtbot, tmp_path)
    yield driver
    driver.bridge.shut_down()


def test_a_clean_file_takes_one_click(driver):
    driver.open(CLEAN)
    assert not driver.panel.questions.isVisible()
    assert driver.accept().dataset["drinks"].values.tolist() == [3, 0, 5, 1]


def test_pasted_cells_and_the_keyboard(driver, qtbot):
    driver.panel.open_pasted(CLEAN.replace(",", "\t"))
    driver.settle()
    with qtbot.waitSignal(driver.panel.accepted) as signal:
        qtbot.keyClick(driver.panel, Qt.Key.Key_Return)
    assert (signal.args[0].path, len(signal.args[0].dataset)) == (None, 4)
    with qtbot.waitSignal(driver.panel.cancelled):
        qtbot.keyClick(driver.panel, Qt.Key.Key_Escape)


def test_an_answer_can_be_given_and_changed(driver):
    driver.open("id;hours\n1;1,234\n2;840\n")
    driver.press("1.234")
    assert driver.accept().dataset.numbers("hours")[0] == 1.234
    driver.press("Change to: 1234")
    assert driver.accept().dataset.numbers("hours")[0] == 1234


def test_a_stray_is_shown_fixed_and_restored(driver):
    driver.open(CLEAN.replace(",5", ",10+"))
    driver.press("Show")
    assert driver.panel.table.currentIndex().data() == "10+"
    driver.press("Treat as missing")
    assert driver.accept().dataset.usable("drinks").missing.tolist() == [False, False, True, False]
    driver.press("Undo")
    assert driver.accept().dataset["drinks"].strays == {2: "10+"}


def test_a_suspicious_code_is_changed_only_on_request(driver):
    driver.open(CLEAN.replace(",5", ",999"))
    assert driver.accept().dataset["drinks"].text(2) == "999"
    driver.press("Treat as missing")
    assert driver.accept().dataset["drinks"].text(2) == ""


def test_each_setting_can_be_changed(driver, qtbot):
    settings = driver.panel.settings
    driver.open("id,site,n\n1,Łódź,3\n2,Łódź,7\n3,Kraków,2\n4,Kraków,1\nTotal,,13\n".encode("cp1250"))
    driver.choose(settings.encoding, "Central")
    assert driver.accept().dataset["site"].levels == ("Kraków", "Łódź")
    settings.row_kinds["totals"].click()
    driver.settle()
    assert len(driver.accept().dataset) == 5
    qtbot.keyClick(settings.skip_last, Qt.Key.Key_Up)
    qtbot.keyClicks(settings.missing, "7; x")
    qtbot.keyClick(settings.missing, Qt.Key.Key_Return)
    driver.settle()
    assert driver.accept().dataset["n"].missing.tolist() == [False, True, False, False]
    qtbot.keyClick(settings.header_row, Qt.Key.Key_Down)
    driver.settle()
    assert "Column 3" in driver.accept().dataset
    driver.choose(settings.separator, "Semi")
    assert len(driver.accept().dataset.columns) == 1


def test_another_sheet(driver):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "first"), (book.create_sheet("Other"), "second")):
        for row in ([name], [1], [2], [3]):
            sheet.append(row)
    book.save(driver.folder / "book.xlsx")
    driver.panel.open_file(driver.folder / "book.xlsx")
    driver.settle()
    driver.choose(driver.panel.settings.sheet, "Other")
    assert "second" in driver.accept().dataset


def test_a_refusal_offers_its_remedy(driver):
    driver.open(CLEAN.replace("2,b,0", "2,b"))
    assert [card.code for card in driver.panel.questions.list.notices] == ["uneven_row"]
    assert not driver.panel.use.isEnabled()
    driver.press("Only empty cells at the end are at fault")
    assert len(driver.accept().dataset) == 4


def test_cancelling_a_change_returns_to_the_preview_and_cancelling_the_first_reading_leaves(driver, qtbot):
    driver.open(CLEAN)
    qtbot.keyClick(driver.panel.settings.header_row, Qt.Key.Key_Up)
    driver.bridge.cancel_all()
    assert driver.panel.settings.header_row.value() == 1
    assert len(driver.accept().dataset) == 4
    with qtbot.waitSignal(driver.panel.cancelled):
        driver.panel.open_pasted(CLEAN)
        driver.bridge.cancel_all()


def test_accented_text_stands_beside_the_encoding_and_follows_it(driver):
    driver.open(("arm,n\n" + "Zwykła opieka,1\nĆwiczenia,2\n" * 9).encode("cp1250"))
    settings = driver.panel.settings
    assert settings.accented.isVisible() and settings.accented.text() == "Zwykła, Ćwiczenia"
    driver.choose(settings.encoding, "W")
    assert settings.accented.text() == "Zwyk³a, Æwiczenia"


def test_survey_previews_can_be_kept(driver, qtbot):
    driver.open("Status,n\nSurvey Preview,60\nIP Address,1\nIP Address,2\n")
    assert driver.panel.model.rowCount() == 2
    qtbot.mouseClick(driver.panel.settings.row_kinds["preview"], Qt.MouseButton.LeftButton, pos=QPoint(8, 8))
    driver.settle()
    assert len(driver.accept().dataset) == 3
