from flake8_spawnsafe.checking.documents import CellLocation, Document
from flake8_spawnsafe.findings import Finding, Location, Step
from tests.support.command import notebook


def test_only_the_notebooks_own_lines_become_cells(tmp_path):
    path = str(tmp_path / "n.ipynb")
    document = Document.load(path, notebook("a", "# Title", "b\nc"))
    line = document.text.split("\n").index("c") + 1
    here, elsewhere = Location(path, line, 1, line, 2), Location(str(tmp_path / "m.py"), line, 1, line, 2)
    problem = f"x (made at n.ipynb:{line}) y (m.py:{line}) z (old/n.ipynb:{line})"

    addressed = document.addressed(Finding("SPN201", here, problem, "", elsewhere, str(tmp_path), (Step(here, ""),)))

    assert addressed.location == addressed.route[0].location == CellLocation(path, 2, 1, 2, 2, cell=3)
    assert addressed.cause == elsewhere
    assert addressed.problem == f"x (made at cell 3, line 2) y (m.py:{line}) z (old/n.ipynb:{line})"


def test_locations_in_modules_and_cells_sort_together():
    early, late = CellLocation("b.ipynb", 9, 1, 9, 2, cell=1), CellLocation("b.ipynb", 1, 1, 1, 2, cell=2)
    places = [Location("a.py", 5, 1, 5, 2), early, late, Location("c.py", 1, 1, 1, 2)]
    assert sorted([late, places[3], places[0], early]) == places
    assert places[0] <= early <= early <= late <= places[3]
    assert not early >= late
