import textwrap

from flake8_spawnsafe.findings import Step
from flake8_spawnsafe.report import full
from flake8_spawnsafe.report.text import Screen, cells
from tests.support.command import write


def frame(project, source, *spans, screen=None):
    """The rows that show these (line, column, end column[, end line]) spans of the source; the first is the cause."""
    write(project.root, {"a.py": source.encode()})
    route = tuple(Step(project.at("a.py", *span), "here") for span in spans)
    report = project.report(project.finding(route[0].location, route=route), screen=screen or Screen())
    return full.render(report).splitlines()[3:-5]


def test_a_cause_is_shown_once_with_its_route(project):
    latent = project.finding(project.at("dataset.py", 7, 20, 35), latent=True)
    report = project.report(latent, project.reaching("eval.py"), project.reaching("train.py"), fixes={latent: "unsafe"})
    assert full.render(report) == textwrap.dedent("""\
        SPN301 lmdb: it breaks
         --> dataset.py:7:20
          |
        7 |         self.env = lmdb.open(path)
          |                    ^^^^^^^^^^^^^^^ 1. opened
          |
         ::: eval.py:7:28
          |
        7 |     return list(DataLoader(Captions("db"), num_workers=2))
          |                            -------------- 2. stored
          |                 ----------- 3. workers start
          |
          = also from: train.py:7:28
          = under spawn: TypeError: no
          = fix: mend it
          = help: `spawnsafe fix --unsafe-fixes` can make this change

        Found 1 problem (3 files checked).
        `spawnsafe fix --unsafe-fixes` can repair 1.
        For more about a rule, try `spawnsafe rule SPN301`.
        """)


def test_carets_stay_under_tabs_wide_characters_and_escapes(project):
    assert frame(project, "\tf('日本e\u0301\x1b[2J\u202e', bad)\n", (1, 17, 20)) == [
        "1 |     f('日本e\u0301\\x1b[2J\\u202e', bad)",
        "  |                             ^^^ here",
    ]


def test_users_text_is_inert_everywhere(project):
    place = project.at("\x1b]0;\n.py", 1, 1, 2)
    finding = project.finding(place, "\x1b[2J", route=(Step(place, "\x9b2J"),), error="\r\a")
    assert full.render(project.report(finding)).replace("\n", "").isprintable()


def test_gaps_between_steps(project):
    assert frame(project, "".join(f"{name}\n" for name in "abcdefghij"), (1, 1, 2), (3, 1, 2), (10, 1, 2)) == [
        " 1 | a",
        "   | ^ 1. here",
        " 2 | b",
        " 3 | c",
        "   | - 2. here",
        "...",
        "10 | j",
        "   | - 3. here",
    ]


def test_a_span_of_several_lines_is_shown_by_its_first(project):
    assert frame(project, "x = f(a,  \n      b)\n", (1, 5, 9, 2)) == ["1 | x = f(a,", "  |     ^^^^ here"]


def test_a_long_line_is_cut_around_its_span(project):
    source, marks = frame(project, f"{'界' * 500}, bad, {'y' * 500}\n", (1, 503, 506), screen=Screen(width=60))
    assert cells(source) <= 60
    assert cells(source[: source.index("bad")]) == marks.index("^^^ here")


def test_a_file_that_has_gone_still_gets_its_place_and_fix(project):
    shown = full.render(project.report(project.finding(project.at("gone.py", 9, 1, 2))))
    assert "--> gone.py:9:1" in shown
    assert "fix: mend it" in shown
