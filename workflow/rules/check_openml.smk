rule check_openml:
    """Try each of OpenML's routes once, and say which work."""
    localrule: True
    params:
        job="check_openml",
    script:
        "../../scripts/openml_runs.py"
