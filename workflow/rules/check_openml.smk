rule check_openml:
    """Try each of OpenML's routes once, and say which work."""
    localrule: True
    script:
        "../../scripts/openml_runs.py"
