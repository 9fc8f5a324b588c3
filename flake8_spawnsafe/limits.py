"""Every limit of the analysis. They are counts, never seconds, so that results repeat."""

# Past these, the checked file gets SPN001.
FILE_CHARACTERS = 2_000_000  # An imported file of this size is unknown. The largest in torch has 1.3 million.
STACK_FRAMES = 3_000  # Python frames of the analysis itself: about 1,000 levels of nested syntax.

# Past these, a value becomes unknown, and `--verbose` says so.
STEPS = 12_000  # Statements and calls for one entry. The checked file gets SPN001 if its own code has used them up.
DETOURS = 10  # One call into another file that is not known to start workers gets this fraction of them.
LATE_DETOURS = 150  # The same, once such calls have taken STEPS in one file, or a quarter of that in its tests.
CLEAN_UP_STEPS = 30  # For a `finally` block or the end of a `with`, even when all others are spent.
FILE_STEPS = 20_000  # After so many in the checked file itself, each further entry gets no more than a detour.
ALL_STEPS = 50_000  # The same after so many in any code. After twice as many, it gets no more than a late detour.
CALL_DEPTH = 24
RECURSION = 2  # Calls of one function on the stack at once.
RECURSING_STEPS = 3_000  # After so many in one entry, only one.
IMPORT_DEPTH = 30  # Imports that are under way at once.
GATED_CHARACTERS = 4_000_000  # In the files that one file mentions, however indirectly. Those further off are cold.
CONFIRMING_STEPS = 30_000  # For all runs that look for a file's findings again. Past it, the findings stand.
ROUNDS = 5  # Runs of one entry or file, each following the calls that the one before turned out to need.
SEARCHED_FILES = 80  # Imported files that are run for their side effects, such as filling a registry.
REGISTRATIONS = 150  # Of a registry with more, only what is asked for by name is run, and its datasets.
PLUGINS = 150  # Modules of a package that a loop over them all is taken to import.
IMPORT_WRITES = 6  # That are remembered for one global.
PICKED_NAMES = 1_000  # Of a module from which one is picked by a name that is not known.
PICKED_FUNCTIONS = 150  # Of a module with more names, the gate expects only classes to be picked in that way.
ALTERNATIVES = 24  # Values that one variable may hold.
CONSTANTS = 6  # Constants among those.
CONTAINER_ITEMS = 64  # Positions that a list keeps apart.
STRING_LENGTH = 200  # Of a string that the analysis computes.
UNROLLED_ITEMS = 6  # A loop over more items runs once, over all of them together.
UNROLLED_ROUNDS = 24  # The same where nested loops would come to more rounds than this.
UNROLLED_STATE_ITEMS = 200  # The same where each key counts: in `__getstate__`, and in copying key by key.
COPYING_STATEMENTS = 8  # In a loop that counts as copying.
UNROLLED_STEPS = 1_000  # Once so long a comprehension has taken these, the other items are run together.
STATE_SPLITS = 2  # Repeated tests that are made to agree at once: four ways.
STATE_SPLIT_STATEMENTS = 60  # How far ahead a repeated test is looked for.
CONFIG_BYTES = 200_000  # A larger file holds data, not settings.
CONFIG_VALUES = 5_000  # In one config, with its aliases spelt out.
CONFIG_DEPTH = 30
CONFIG_REFERENCES = 4  # In one string, and from one string to the next.
CONFIG_FILES = 200  # Readings of files for one composed config: two for each file.
PATH_PARTS = 8  # Times that a path is made from another.
COPY_DEPTH = 3
TRACKED_STEPS = 2_000  # After so many in one run, the tests of a detour are not related to others.
TERM_SIZE = 30  # Parts of a test, or of the condition under which a variable holds one of its alternatives.
MERGES = 12  # Branches in a row through which that condition is followed.
RELATED_FACTS = 6  # Earlier tests against which such a condition, or another test, is checked.
TRIED_VALUES = 60  # In the search for values that pass all the tests on a path. Past it, the path can be taken.
PICKLED_OBJECTS = 5_000  # For one hand-over.
PICKLE_DEPTH = 60

# These only trade one cost for another.
REPEATED_STEPS = 40  # A shorter call is run again sooner than its arguments are compared.
SUMMARIES = 4  # In a row of one function that are never used, after which no more are made.
SKETCHED_OBJECTS = 60  # Of the arguments. Further ones are compared by their classes and hazards.
COPIED_TABLES = 80  # A call that has made more is run again.
SMALL_PROGRAM_CHARACTERS = 40_000  # A file that imports less of its project has nearly all calls followed,
SMALL_PROGRAM_STEPS = 3_000  # until it has taken so many steps.
OWN_STEPS = 3_000  # After so many in the checked file, its entries call its own functions on demand too.
IMPORT_STEPS = 3_000  # After so many in imported modules' own statements, their assignments call on demand.
ROUTINE_STEPS = 200  # Once imports have taken so many in one function, they call it only if it may make an object.
SHORT_ROUND_STEPS = 300  # A longer round of a loop is run again only for what is seen to be a hazard.
STUDIED_CALLEES = 150  # A function with more, however indirect, is taken to give anything.
ASKERS = 16  # Callees of callees in which the gate looks for the use of a hot method.
CARRIED_NAMES = 320  # Hot methods that the gate keeps apart for one definition.

FIXED_VALUE_USES = 5_000  # Places through which `spawnsafe fix` follows one value before it declines.

UNCOLLECTED_OBJECTS = 400_000  # Some 70 MB.

# Parsed files kept between checks. A tree takes 40 to 130 times the memory of its text.
CACHED_TREE_CHARACTERS = 1_500_000
DROPPED_TREE_CHARACTERS = 700_000  # After which all garbage is collected.
WHOLE_TREE_CHARACTERS = 700_000  # Past it, a new tree keeps only the bodies of the functions that are asked for.
SURVEYED_CHARACTERS = 4_000_000  # Checked text after which a run forgets what it has worked out.
