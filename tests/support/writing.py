from reshift.tables.writing import writing_table


def write_table(path, table, changes):
    with writing_table(path, table) as write:
        write(table, changes)
