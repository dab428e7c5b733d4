from contextlib import ExitStack

from reshift.tables import writing


def write_table(path, table, changes):
    with ExitStack() as stack:
        writing.write_table(path, table, iter([(table, changes)]), stack)
