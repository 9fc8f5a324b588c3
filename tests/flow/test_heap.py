"""The journal undoes and joins what paths write, and a junction collects those paths."""

from types import SimpleNamespace

import pytest

from flake8_spawnsafe.flow.state.alternatives import constant
from flake8_spawnsafe.flow.state.frames import DeadEnd, Junction
from flake8_spawnsafe.flow.state.heap import Heap
from flake8_spawnsafe.flow.state.values import ABSENT, ANYTHING, Instance, Library, Note

ONE, TWO, THREE = map(constant, (1, 2, 3))


@pytest.fixture
def heap():
    return Heap()


@pytest.fixture
def table(heap):
    return heap.table({"x": ONE})


@pytest.fixture
def vm(heap):
    """As much of a machine as a junction uses."""
    return SimpleNamespace(heap=heap, nesting=0, is_precise=False, frame=SimpleNamespace(cleanups=()))


def new_instance(heap):
    return Instance(Library("builtins.object"), None, heap.table({}))


def join(heap, table, *branches):
    """Each branch is the slots that it writes."""
    mark, paths = heap.mark(), []
    for slots in branches:
        for key, values in slots.items():
            heap.write(table, key, values)
        paths.append(heap.changes(mark))
        heap.undo(mark)
    heap.join(mark, paths)


def test_undo_goes_back_to_each_mark(heap, table):
    outer = heap.mark()
    heap.write(table, "x", TWO)
    inner = heap.mark()
    heap.write(table, "x", None)
    heap.write(table, "y", THREE)
    assert table.slots == {"y": THREE}
    heap.undo(inner)
    assert table.slots == {"x": TWO}
    heap.undo(outer)
    assert table.slots == {"x": ONE}


def test_changes_are_the_last_values_and_before_has_the_first(heap, table):
    mark = heap.mark()
    newer = heap.table({})
    for target, values in [(table, TWO), (table, THREE), (newer, ONE)]:
        heap.write(target, "x", values)
    assert heap.changes(mark) == {table: {"x": THREE}, newer: {"x": ONE}}
    assert heap.before(mark) == {table: {"x": ONE}}


def test_variables_of_a_call_that_has_ended_are_no_change(heap, table):
    mark = heap.mark()
    heap.write(table, "x", TWO)
    table.live = False
    assert heap.changes(mark) == {}


@pytest.mark.parametrize(
    ("branches", "joined"),
    [
        ([{"x": TWO}, {"x": THREE}], {"x": TWO + THREE}),
        ([{"x": TWO}, {"x": TWO}], {"x": TWO}),
        ([{"x": TWO}, {}], {"x": TWO + ONE}),
        ([{"x": TWO}], {"x": TWO}),
        ([{"y": TWO}, {}], {"x": ONE, "y": TWO + ABSENT}),
        ([{"x": None}, {}], {"x": ABSENT + ONE}),
        ([{"x": None}, {"x": None}], {}),
    ],
    ids=["differ", "agree", "one writes", "one path", "one adds", "one deletes", "both delete"],
)
def test_join_covers_each_path(branches, joined, heap, table):
    mark = heap.mark()
    join(heap, table, *branches)
    assert table.slots == joined
    heap.undo(mark)
    assert table.slots == {"x": ONE}


def test_cautious_join_keeps_only_what_all_paths_agree_on(heap, table):
    heap.cautious = True
    join(heap, table, {"x": TWO, "y": ONE}, {"x": THREE, "y": ONE})
    assert table.slots == {"x": ANYTHING, "y": ONE}


def test_path_has_no_say_in_a_table_that_another_made(heap):
    mark = heap.mark()
    table = heap.table({})
    heap.write(table, "x", TWO)
    paths = [heap.changes(mark), {}]
    heap.undo(mark)
    heap.join(mark, paths)
    assert table.slots == {"x": TWO}


def test_note_is_as_old_as_its_object(heap):
    instance = new_instance(heap)
    mark = heap.mark()
    heap.note(instance, Note.STARTED, ONE)
    paths = [heap.changes(mark), {}]
    heap.undo(mark)
    assert not instance.note(Note.STARTED)
    heap.join(mark, paths)
    assert instance.notes.slots == {Note.STARTED: ONE + ABSENT}


def test_permanent_write_outlives_the_branch_that_made_it(heap, table):
    with heap.temporarily():
        heap.write(table, "x", TWO)
        with heap.permanently():
            heap.write(table, "imported", THREE)
    assert table.slots == {"x": ONE, "imported": THREE}


def test_temporary_write_is_undone_at_a_dead_end(heap, table):
    with pytest.raises(DeadEnd), heap.temporarily():
        heap.write(table, "x", TWO)
        raise DeadEnd
    assert table.slots == {"x": ONE}


def test_only_objects_made_inside_a_summarised_loop_stand_for_many(heap):
    before, outer_loop = new_instance(heap), heap.mark()
    in_outer, inner_loop = new_instance(heap), heap.mark()
    in_inner = new_instance(heap)
    heap.summarise(inner_loop)
    assert [heap.stands_for_many(one) for one in (in_outer, in_inner)] == [False, True]
    heap.summarise(outer_loop)
    after = new_instance(heap)
    assert [heap.stands_for_many(one) for one in (before, in_outer, in_inner, after)] == [False, True, True, False]


def test_junction_that_nothing_reaches_is_a_dead_end(vm):
    with pytest.raises(DeadEnd):
        Junction(vm).meet()


def test_single_straight_path_is_not_copied(vm, heap, table):
    junction = Junction(vm)
    heap.write(table, "x", TWO)
    junction.arrive(THREE)
    assert (junction.paths, junction.meet(), table.slots) == ([], THREE, {"x": TWO})


def test_early_exit_meets_the_path_that_goes_on(vm, heap, table):
    junction = Junction(vm)
    vm.nesting += 1
    with pytest.raises(DeadEnd), heap.temporarily():
        heap.write(table, "x", TWO)
        junction.abandon(ONE)
    vm.nesting -= 1
    heap.write(table, "x", THREE)
    junction.arrive(TWO)
    assert (junction.meet(), table.slots) == (ONE + TWO, {"x": TWO + THREE})


def test_jump_runs_the_cleanups_that_it_leaves_from_the_inside_out(vm):
    ran = []
    outside, first, second = (lambda name=name: ran.append(name) for name in ("outside", "first", "second"))
    vm.frame.cleanups = (outside,)
    junction = Junction(vm)
    vm.frame.cleanups = (outside, first, second)
    with pytest.raises(DeadEnd):
        junction.jump(ONE)
    assert (ran, junction.meet()) == (["second", "first"], ONE)
    assert vm.frame.cleanups == (outside, first, second)


def test_cleanup_that_leaves_by_itself_cancels_the_jump(vm):
    junction = Junction(vm)
    vm.frame.cleanups = (lambda: junction.abandon(TWO),)
    with pytest.raises(DeadEnd):
        junction.jump(ONE)
    assert junction.meet() == TWO
