"""Prints the tasks that the `openml` package lists. A program, since that import writes to the user's folders."""

import json
import sys

if __name__ == "__main__":
    import openml

    openml.config.server, openml.config.apikey = sys.argv[1], ""
    openml.config.set_retry_policy("human", 1)
    tasks = openml.tasks.list_tasks(
        task_type=openml.tasks.TaskType.SUPERVISED_CLASSIFICATION,
        number_instances="2000..1000000",
        number_classes="2..8",
        size=20,
        output_format="dataframe",
    )
    print(json.dumps(tasks[["tid", "did", "target_feature"]].to_numpy().tolist()))
