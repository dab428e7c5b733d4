"""A program that prints some tasks as the `openml` package lists them, for the check of the service to compare with."""

import json
import sys


def main(server: str, rows: str, classes: str) -> None:
    # The import reads the environment and makes folders, so nothing else may cause it.
    import openml

    openml.config.server, openml.config.apikey = server, ""
    openml.config.set_retry_policy("human", 1)
    tasks = openml.tasks.list_tasks(
        task_type=openml.tasks.TaskType.SUPERVISED_CLASSIFICATION,
        number_instances=rows,
        number_classes=classes,
        size=20,
        output_format="dataframe",
    )
    if tasks.empty:
        sys.exit("it lists no task")
    print(json.dumps(tasks.reindex(columns=["tid", "did", "target_feature"]).fillna("").to_numpy().tolist()))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
