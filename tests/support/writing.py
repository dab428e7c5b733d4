from reshift.tables.writing import open_output


def write_table(path, table, changes):
    with open_output(path, table) as write:
        write(iter([(table, changes)]))
