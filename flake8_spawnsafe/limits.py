"""Every limit of the analysis. They are counts, never seconds, so that results repeat."""

# Past these, the checked file gets SPN001.
FILE_CHARACTERS = 2_000_000  # An imported file of this size is unknown. The largest in torch has 1.3 million.
STACK_FRAMES = 3_000  # Python frames of the analysis itself: about 1,000 levels of nested syntax.
STEPS = 60_000  # Statements and calls in the checked file, plus STEPS_PER_LINE for each of its lines.
STEPS_PER_LINE = 30

# Past these, a value silently becomes unknown.
CALL_DEPTH = 24
RECURSION = 2  # Calls of one function on the stack at once.
IMPORT_DEPTH = 30  # Imports that are under way at once.
DEFINITION_STEPS = 2_000  # For a class body or the decorators of a definition.
ROUNDS = 3  # Runs of one entry or file, each following the calls that the one before turned out to need.
CALL_STEPS = 800  # For one call into another file. Each call inside it may use half of what is left.
WORKER_STEPS = 2_500  # For the work of one worker.
SPENT_CALL_STEPS = 30  # For a call into another file, once IMPORTED_STEPS have gone into other files.
IMPORTED_STEPS = 5_000
IMPORTED_TEST_STEPS = 600  # The same in the functions of a test file.
SPENT_ENTRY_STEPS = 200  # For an entry, once a third of STEPS has gone.
FRUITLESS_OWN_CALLS = 60  # Calls of one function of the checked file that are followed without coming to workers.
FRUITLESS_CALLS = 3  # The same for an imported function, unless it is needed.
SKIPPED_CALLS = 8  # That one value remembers.
SEARCHED_FILES = 80  # Imported files that are run for their side effects, such as filling a registry.
IMPORT_WRITES = 6  # That are remembered for one global.
ALTERNATIVES = 24  # Values that one variable may hold.
CONSTANTS = 6  # Constants among those.
CONTAINER_ITEMS = 64  # Positions that a list keeps apart.
STRING_LENGTH = 200  # Of a string that the analysis computes.
UNROLLED_ITEMS = 6  # A loop over more items runs once, over all of them together.
UNROLLED_ROUNDS = 24  # The same where nested loops would come to more rounds than this.
UNROLLED_STATE_ITEMS = 200  # The same inside `__getstate__` or a filtered dictionary, where each key counts.
STATE_SPLITS = 2  # Repeated tests that are made to agree at once: four ways.
STATE_SPLIT_STATEMENTS = 60  # How far ahead a repeated test is looked for.
COPY_DEPTH = 3
PICKLED_OBJECTS = 5_000  # For one hand-over.
PICKLE_DEPTH = 60

CARRIED_NAMES = 32  # Hot methods that the gate keeps apart for one definition.

# Parsed files kept between checks. A tree takes 40 to 130 times the memory of its text.
CACHED_TREE_CHARACTERS = 1_500_000
SURVEYED_CHARACTERS = 4_000_000  # Checked text after which a run forgets what it has worked out.
